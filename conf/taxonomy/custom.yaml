# Your own classes: taxonomy=custom 'taxonomy.classes=[dwarf,giant]'
defaults:
  - override /preprocess@_global_.preprocess: plain

name: custom
classes: ???
