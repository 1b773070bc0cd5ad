# @package _global_
# The recipe of the shipped model `demeo`.
defaults:
  - override /model: robust
  - override /preprocess: infrared_binned

model:
  members: 4
  decay_epochs: 120
  calibrate: true
preprocess:
  features: {softening: 0.5, band_pass: [[1, 3], [3, 8]], noise_regions: 4, detrend: true}
augment:
  copies: 4
  least_per_class: 8
  steps:
    mixup: {chance: 0.5, candidates: 12}
    impostors: {starlight: 0.015, static: 0.005, wavy: 0.015}
    stronger: {most: 2, chance: 0.03}
    tilt: {amplitudes: [0.015, 0.004, 0.002], chance: 0.4}
    step: {at: [7800, 9300], size: 0.004}
    blur: {most: 1.5, chance: 0.3}
    noise: {level: [0.001, 0.04], chance: 0.5, spikes: 0.005}
    cut:
      ranges: [[8000, 25000], [8000, 25000], [8200, 25000], [6800, 25000], [4400, 9250], [4400, 16500], [9000, 24000]]
      chance: 0.45
      jitter: 150
    hide: {ranges: [[13500, 14500], [18000, 19500]], chance: 0.2}
    gaps: {count: 2, longest: 0.5, chance: 0.1}
