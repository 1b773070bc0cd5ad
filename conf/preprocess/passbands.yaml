# Sect. 2 of Warell & Lagerkvist 2007, for intensities.
grid:
  name: passbands
  bands: ${bands}
  span: ${oc.select:data.span_nm,null}
steps:
  anchor: {wavelength: 5500}
min_coverage: 0.6
input_gain: null
template_scale: multiplicative
