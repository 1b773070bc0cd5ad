# The overrides that build checkpoints/iue.ckpt.
[data=ultraviolet, recipe=ultraviolet, default_model=true]
