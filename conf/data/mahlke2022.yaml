defaults:
  - override /taxonomy@_global_.taxonomy: mahlke

name: mahlke2022
