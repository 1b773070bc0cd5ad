# @package _global_
# Rehearses launcher=slurm on this machine. It starts every job at once, so keep the sweep small.
defaults:
  - override /hydra/launcher: submitit_local

trainer:
  enable_progress_bar: false
