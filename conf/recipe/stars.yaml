# @package _global_
# For ultraviolet spectra of stars. The shipped model `iue` is recipe=ultraviolet, which builds on it.
defaults:
  - override /model: robust
  - override /preprocess: iue_binned

model:
  target_width: 1.0
preprocess:
  features: {softening: 0.015, band_pass: [[0, 2], [0, 12]], noise_regions: 6}
augment:
  copies: 40
  least_per_class: 0
  steps:
    blend: {chance: 0.9, candidates: 3, beyond: 0.3}
    contrast: {width: 8, scatter: 0.3}
    winds: null
    impostors:
      {featureless: 0.02, white_dwarf: 0.03, normalised: 0.03, emission: 0.02, redshifted: 0.02,
       quasar: 0.02, nebula: 0.03, population: 0.02, static: 0.05, wavy: 0.02}
    redden: {most: 1.3, law_scatter: 0.1, beyond: 0.05}
    per_frequency: {chance: 0.12}
    tilt: {amplitudes: [0.04, 0.02, 0.015, 0.01, 0.01, 0.01]}
    step: {at: [1680, 1980], size: 0.03}
    shift: {scatter: 0.2}
    blur: {most: 3, chance: 0.3}
    background: {level: [0.0005, 0.02]}
    noise: {level: [0.005, 0.3], chance: 0.9, spikes: 0.005}
    cut: {ranges: [[1100, 1975], [1100, 1975], [1700, 3300], [1850, 3300]], chance: 0.5, jitter: 20}
    gaps: {count: 5, longest: 0.4, chance: 0.4}
