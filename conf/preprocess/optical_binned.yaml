# The optical in 5 Å bins, of which any 1,000 Å will do.
grid: {name: resample, start: 3600, stop: 7400, step: 5, max_gap: 45}
steps: {}
min_coverage: 0.25
input_gain: null
template_scale: multiplicative
