# @package _global_
# The recipe of the shipped model `bus`.
defaults:
  - override /model: robust
  - override /preprocess: visible_binned
  - override /taxonomy: bus

model:
  decay_epochs: 250
  calibrate: true
preprocess:
  features: {softening: 0.5, band_pass: [[1, 2], [2, 4], [4, 10]], noise_regions: 3}
augment:
  copies: 2
  least_per_class: 10
  steps:
    impostors: {starlight: 0.05, static: 0.005, wavy: 0.015, emission: 0.005}
    tilt: {amplitudes: [0.01, 0.003, 0.002], chance: 0.3}
    shift: {scatter: 0.15}
    blur: {most: 2.5, chance: 0.3}
    noise: {level: [0.002, 0.05], chance: 0.6, spikes: 0.005}
    cut: {ranges: [[4950, 9300], [4950, 9000], [4300, 9000], [4700, 8600], [5300, 9300]], chance: 0.3, jitter: 80}
    gaps: {count: 2, longest: 0.3, chance: 0.1}
