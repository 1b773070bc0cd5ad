# The overrides that build checkpoints/bus-rms.ckpt.
[data=smass2, model=template, model.calibrate=true]
