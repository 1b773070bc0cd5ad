# @package _global_
# The recipe of the shipped model `optical`, for data=optical. It sees only lines, so any continuum will do.
defaults:
  - override /model: robust
  - override /preprocess: optical_binned

targets: [class, luminosity, teff, logg, feh]
heads:
  luminosity: {classes: [I, II, III, IV, V], notation: luminosity}
  teff: {kind: logarithmic, weight: 10}
  logg: {weight: 3}
  feh: {weight: 3}
model:
  members: 4
  hidden: [192, 128]
  target_width: 1.0
  decay_epochs: 240
  batch_size: 128
  calibrate: true
preprocess:
  features: {softening: 0.01, band_pass: [[0, 4], [4, 30]], noise_regions: 6, continuum: false}
augment:
  copies: 1
  least_per_class: 0
  no_class: {declines_from: 0.7}
  steps:
    blend: {chance: 0.5, candidates: 12, beyond: 0.2}
    impostors: {featureless: 0.02, emission: 0.015, quasar: 0.01, redshifted: 0.03, static: 0.015}
    sky_and_disc: {telluric: 0.4, emission: 0.05}
    doppler: {most: 550}
    optical_dust: {most: 1.5}
    rectify: {width: [15, 120], chance: 0.15}
    tilt: {amplitudes: [0.4, 0.4, 0.15, 0.1, 0.05, 0.03, 0.02, 0.02], chance: 0.5}
    blur: {most: 3.8, chance: 0.45}
    noise: {level: [0.003, 0.12], chance: 0.6, spikes: 0.002}
    part: {least: 0.25, chance: 0.35}
    gaps: {count: 3, longest: 0.15, chance: 0.25}
