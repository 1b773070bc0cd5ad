# The stellar paper's preprocessing, on 744 optical pixels. Eq. 1 needs the ultraviolet, so nothing is dereddened.
grid: {name: resample, start: 3640, stop: 7355, step: 5, max_gap: 30}
steps:
  normalise: {}
min_coverage: 0.75
input_gain: 150
template_scale: fixed
