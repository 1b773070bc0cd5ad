# The overrides that build checkpoints/optical.ckpt.
[data=optical, recipe=optical, chosen=by_default]
