# @package _global_
# The recipe of the shipped model `gaia-dr3`.
defaults:
  - override /model: robust
  - override /preprocess: gaia_dr3
  - override /taxonomy: bus

model:
  members: 4
  decay_epochs: 100
  calibrate: true
preprocess:
  features: {softening: 0.5, band_pass: [[0, 2]], noise_regions: 1}
augment:
  copies: 2
  least_per_class: 12
  steps:
    impostors: {starlight: 0.02, static: 0.005, wavy: 0.005}
    tilt: {amplitudes: [0.01, 0.003, 0.002], chance: 0.3}
    fainter:
      level: [0.008, 0.1]
      chance: 0.5
      # From the median spectra of DR3's faint and bright asteroids, which needs no labels.
      bias: [3.2, 1.1, 0.2, 0, -0.4, 0, 0.6, 0.1, -0.1, -0.1, 0, 0.3, 1.0, 2.6]
      wander: [0.5, 0.4, 0.3]
      unstated: 0.05
    gaps: {count: 2, longest: 0.3, chance: 0.2}
