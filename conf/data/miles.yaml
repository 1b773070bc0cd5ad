# Observed optical spectra, O to K0: half to train on and half to test on.
defaults:
  - override /preprocess@_global_.preprocess: optical

name: miles
