# SMASS II's range in 10 nm bins (Å).
grid: {name: resample, start: 4400, stop: 9200, step: 100, max_gap: 550}
steps: {}
min_coverage: 0.6
input_gain: null
template_scale: multiplicative
