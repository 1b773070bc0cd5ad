# @package _global_
# The recipe of the shipped model `gaia-dr3-mahlke`, with taxonomy=mahlke_coarse.
defaults:
  - gaia_dr3
  - _self_

model:
  members: 3
  decay_epochs: 70
augment:
  least_per_class: 0
