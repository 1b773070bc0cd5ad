# @package _global_
# The recipe of the shipped model `bus`.
defaults:
  - override /model: robust
  - override /preprocess: visible_binned
  - override /taxonomy: bus

model:
  members: 4
  decay_epochs: 200
  calibrate: true
preprocess:
  features: {softening: 0.5, band_pass: [[1, 2], [2, 4], [4, 10]], noise_regions: 3, home: SMASS II}
augment:
  copies: 2
  least_per_class: 10
  steps:
    impostors: {starlight: 0.05, normalised_starlight: 0.01, static: 0.005, wavy: 0.01, emission: 0.005}
    stronger: {most: 2.2, chance: 0.08}
    # Surveys in Mahlke et al. 2022 differ on one asteroid by 0.020, 0.010, 0.005...; each has half that variance.
    other_telescope: {amplitudes: [0.015, 0.007, 0.004, 0.003, 0.002], doubt: 0.35, chance: 0.45}
    shift: {scatter: 0.15}
    blur: {most: 2.5, chance: 0.3}
    noise: {level: [0.002, 0.05], chance: 0.6, spikes: 0.005}
    cut: {ranges: [[4950, 9300], [4950, 9000], [4300, 9000], [4700, 8600], [5300, 9300]], chance: 0.35, jitter: 80}
    gaps: {count: 2, longest: 0.3, chance: 0.1}
