# @package _global_
# Short and gentle training, for init=. The network's shape comes from there.
defaults:
  - robust

model:
  learning_rate: 0.001
  weight_decay: 0.0
  ramp_epochs: 3
  decay_epochs: 50
  batch_size: 64
trainer:
  check_val_every_n_epoch: 5
