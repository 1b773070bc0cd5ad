defaults:
  - override /taxonomy@_global_.taxonomy: bus

name: smass2
span_nm: [435, 925]
