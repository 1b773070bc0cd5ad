# A later group may choose among the earlier ones: data=smass2 brings its taxonomy, and that its bands.
defaults:
  - _self_
  - trainer: default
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
augment: null  # the recipes set this
compare: {}  # photometric systems that the report compares, by name

hydra:
  run:
    dir: outputs/${unique_name:}
  sweep:
    dir: outputs/${unique_name:}
    subdir: ${hydra.job.num}-${job_name:${model}}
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
    sweep:
      _target_: spectaxon.training.sweep.SweepWatcher
