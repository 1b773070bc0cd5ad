# IUE's range in 10 Å bins, from just past geocoronal Ly-α.
grid: {name: resample, start: 1245, stop: 3195, step: 10, max_gap: 30}
steps: {}
min_coverage: 0.2
input_gain: null
template_scale: multiplicative
