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
  feh: {calibrate: false}
model:
  members: 4
  hidden: [192, 128]
  decay_epochs: 300
augment:
  copies: 2
  deredden: false
  steps:
    blend: {chance: 0.7, candidates: 8, beyond: 0.2}
    contrast: {width: 8, scatter: 0.15}
    impostors: {normalised: 0.04, emission: 0.03}
    redden: {beyond: 0.03}
