# The Gaia DR3 asteroids that have a Bus & Binzel class.
defaults:
  - override /taxonomy@_global_.taxonomy: bus
  - override /preprocess@_global_.preprocess: gaia_dr3

name: gaia_dr3
