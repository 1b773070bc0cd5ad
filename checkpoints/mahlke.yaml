# The overrides that build checkpoints/mahlke.ckpt.
[data=mahlke2022, recipe=mahlke, chosen=by_taxonomy]
