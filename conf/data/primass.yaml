defaults:
  - override /taxonomy@_global_.taxonomy: bus

name: primass
