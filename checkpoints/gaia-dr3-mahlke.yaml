# The overrides that build checkpoints/gaia-dr3-mahlke.ckpt.
[data=gaia_dr3, recipe=gaia_dr3_mahlke, taxonomy=mahlke_coarse, chosen=by_taxonomy]
