# @package _global_
# The recipe of the shipped model `iue`, for data=ultraviolet.
defaults:
  - stars
  - _self_

targets: [class, luminosity, teff, feh]
# Neighbouring models are too alike for cross-validation to tell how large the errors on real stars are.
heads:
  luminosity: {classes: [I, II, III, IV, V], notation: luminosity, weight: 0.5}
  teff: {kind: logarithmic, weight: 4, calibrate: false}
  feh: {calibrate: false, shown: false}  # on real stars it does not beat a constant
model:
  members: 4
  hidden: [192, 128]
  decay_epochs: 300
augment:
  copies: 2
  deredden: false
  # In one camera, a reddened supergiant or a very metal-poor dwarf is much like an impostor.
  no_class: {weight: 2, declines_from: 0.9}
  steps:
    blend: {chance: 0.7, candidates: 8, beyond: 0.2}
    contrast: {width: 8, scatter: 0.2}
    winds: {chance: 0.5}
    impostors: {normalised: 0.03, emission: 0.03, static: 0.05, white_dwarf: 0.02}
    redden: {beyond: 0.04}
