# @package _global_
# The stellar paper's six networks, on hundreds of observed stars.
defaults:
  - iue_sweep
  - override /data: miles
