# Your own classes.
defaults:
  - override /preprocess@_global_.preprocess: plain

name: custom
classes: null  # those in the labels, unless you list them
ordered: false  # true: they lie along a scale, in the order listed
