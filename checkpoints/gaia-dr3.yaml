# The overrides that build checkpoints/gaia-dr3.ckpt.
[data=gaia_dr3, recipe=gaia_dr3, chosen=by_default]
