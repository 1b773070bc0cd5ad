# What the shipped model `iue` learns from: composites and model atmospheres. It tests on the stars of data=iue.
defaults:
  - override /taxonomy@_global_.taxonomy: mk_full

name: ultraviolet
