# The overrides that build checkpoints/demeo-rms.ckpt.
[data=demeo2009, model=template, model.calibrate=true]
