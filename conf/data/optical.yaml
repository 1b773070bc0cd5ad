# What the shipped model `optical` learns from. It tests on the stars of STELIB that MILES lacks.
defaults:
  - override /taxonomy@_global_.taxonomy: mk_full

name: optical
