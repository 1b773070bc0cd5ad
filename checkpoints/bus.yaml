# The overrides that build checkpoints/bus.ckpt.
[data=smass2, recipe=asteroids, chosen=by_default]
