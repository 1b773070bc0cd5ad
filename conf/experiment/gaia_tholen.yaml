# @package _global_
# The asteroid paper on ECAS. Sweep it with -m bands=c1b,c1m,ecas.
defaults:
  - /bands@compare.ECAS: ecas
  - /bands@compare.C1B: c1b
  - /bands@compare.C1M: c1m
  - override /model: template
  - override /data: ecas
