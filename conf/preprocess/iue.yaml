# Sect. 2 of Vieira & Ponz 1995. Wavelengths are in Å.
grid: {name: resample, start: 1150, stop: 3200, step: 2, max_gap: 30}
steps:
  deredden: {}
  window:
    ranges: [[1250, 1950], [2350, 3134]]  # 351 + 393 = 744 pixels
  normalise: {}
min_coverage: 0.75
input_gain: 150  # inputs of 0.001 would not learn at η = 0.1
template_scale: fixed
