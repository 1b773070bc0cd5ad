# The overrides that build checkpoints/iue.ckpt.
[data=iue, recipe=stars, default_model=true]
