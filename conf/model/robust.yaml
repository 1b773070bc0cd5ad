# @package _global_
# The network of the recipes: an ensemble, trained in mini-batches by cross-entropy.
defaults:
  - mlp@model

model:
  design: softmax
  hidden: [128, 128]
  members: 8
  gain: null
  optimizer: adamw
  learning_rate: 0.003
  momentum: 0.9
  weight_decay: 0.05
  ramp_epochs: 5
  decay_epochs: 300
  batch_size: 256
trainer:
  max_epochs: ${model.decay_epochs}
  check_val_every_n_epoch: 10
