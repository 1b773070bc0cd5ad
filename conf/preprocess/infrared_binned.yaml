# From the visible to 2.45 µm, in 25 nm bins (Å). Any part will do that is as long as the visible.
grid: {name: resample, start: 4500, stop: 24500, step: 250, max_gap: 1050}
steps: {}
min_coverage: 0.15
input_gain: null
template_scale: multiplicative
