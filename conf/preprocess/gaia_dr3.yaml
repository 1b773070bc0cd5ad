# Gaia DR3's 14 inner bands (Å). The outer two are missing or compromised for most asteroids.
grid: {name: channels, start: 4180, stop: 9900, step: 440}
steps: {}
min_coverage: 0.7
input_gain: null
template_scale: multiplicative
