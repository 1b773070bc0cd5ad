defaults:
  - override /taxonomy@_global_.taxonomy: demeo

name: mithneos
