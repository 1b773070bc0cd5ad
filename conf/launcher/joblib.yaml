# @package _global_
# A sweep's jobs side by side on this machine. Needs the extra `joblib`.
defaults:
  - override /hydra/launcher: joblib

trainer:
  enable_progress_bar: false
hydra:
  launcher:
    n_jobs: ${workers:${trainer.accelerator}}  # one per core, or one per GPU
    batch_size: 1
