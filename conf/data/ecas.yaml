defaults:
  - override /taxonomy@_global_.taxonomy: tholen

name: ecas
