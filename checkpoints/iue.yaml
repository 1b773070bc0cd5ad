# The overrides that build checkpoints/iue.ckpt.
[data=ultraviolet, recipe=ultraviolet, chosen=by_default]
