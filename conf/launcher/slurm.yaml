# @package _global_
# A Slurm job per run. Needs the extra `slurm`. Add hydra.launcher.partition=... as your site requires.
defaults:
  - override /hydra/launcher: submitit_slurm

trainer:
  enable_progress_bar: false
hydra:
  launcher:
    timeout_min: 60
    cpus_per_task: 2
    mem_gb: 4
    gpus_per_node: ${gpus:${trainer.accelerator}}
