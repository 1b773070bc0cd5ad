# A later group may choose among the earlier ones: data=smass2 brings its taxonomy, and that its bands.
defaults:
  - _self_
  - trainer: default
  - callbacks: null
  - logger: tensorboard
  - model: mlp
  - bands: cropped_c1m
  - preprocess: iue
  - taxonomy: mk
  - recipe: null
  - data: simulated
  - experiment: null
  - launcher: null

seed: 0
resume: null  # a run's model.ckpt; its settings come back with it
init: null  # a shipped model or a run's model.ckpt to fine-tune
freeze: null  # backbone: fine-tune only the last layer
targets: [class]  # the label columns to learn
heads: {}  # by target, where its labels do not tell: kind, classes, weight
data:
  validation: null  # the share of the training objects to hold out; null: 0.2 if anything needs it
callbacks: {}  # by any name: a _target_ and its arguments
logger: {}  # likewise
chosen: by_name  # for a shipped model: by_default, or by_taxonomy, if classify is to choose it by itself
augment: null  # the recipes set this
pdf: false  # the figures as PDF too
compare: {}  # photometric systems that the report compares, by name

hydra:
  run:
    dir: outputs/${unique_name:}
  sweep:
    dir: outputs/${unique_name:}
    subdir: ${hydra.job.num}-${job_name:${model},${hydra.overrides.task}}
  job:
    name: train
    chdir: false
  job_logging:
    formatters:
      simple:
        format: "%(message)s"
    handlers:
      file:
        encoding: utf-8
  hydra_logging:
    root:
      level: WARNING
  callbacks:
    folders:
      _target_: spectaxon.cli.folder_guard.FolderGuard
