# The overrides that build checkpoints/demeo.ckpt.
[data=mithneos, recipe=infrared, chosen=by_default]
