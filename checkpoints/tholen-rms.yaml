# The overrides that build checkpoints/tholen-rms.ckpt.
[data=ecas, model=template, model.calibrate=true, chosen=by_default]
