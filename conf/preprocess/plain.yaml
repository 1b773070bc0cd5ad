# Any wavelength range (Å). What is null is taken from the training spectra.
grid: {name: resample, start: null, stop: null, step: null, max_gap: null}
steps: {}
min_coverage: 0.75
input_gain: null
template_scale: multiplicative
