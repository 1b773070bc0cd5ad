# @package _global_
# Rehearses launcher=slurm on this machine. It starts every job at once, so keep the sweep small.
defaults:
  - override /hydra/launcher: submitit_local

trainer:
  enable_progress_bar: false
hydra:
  launcher:
    gpus_per_node: ${local_gpus:}  # without it, submitit hides every GPU from the jobs
  job:
    env_set:
      CUDA_VISIBLE_DEVICES: ${visible_gpus:}  # and with it, it would undo your own choice of them
