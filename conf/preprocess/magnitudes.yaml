# Sect. 2 of Warell & Lagerkvist 2007, for colours.
defaults:
  - passbands
  - _self_

steps:
  magnitudes: {}
template_scale: additive
