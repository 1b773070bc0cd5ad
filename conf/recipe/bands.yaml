# @package _global_
# The asteroid recipe on a photometric system's few bands.
defaults:
  - override /model: robust
  - override /preprocess: passbands

model:
  decay_epochs: 200
  calibrate: true
preprocess:
  features: {softening: 0.5, band_pass: [[0, 0.7], [0.7, 1.5], [1.5, 3]], noise_regions: 1}
augment:
  copies: 2
  least_per_class: 10
  steps:
    impostors: {starlight: 0.02, static: 0.005, wavy: 0.015}
    noise: {level: [0.001, 0.02], chance: 0.2}
    gaps: {count: 2, longest: 0.3, chance: 0.1}
