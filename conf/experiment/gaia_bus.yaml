# @package _global_
# The asteroid paper on SMASS II. Sweep it with -m bands=c1b,cropped_c1m,smass.
defaults:
  - /bands@compare.SMASS: smass
  - /bands@compare.C1B: c1b
  - /bands@compare.C1M: cropped_c1m
  - override /model: template
  - override /data: smass2
