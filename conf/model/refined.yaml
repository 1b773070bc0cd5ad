# @package _global_
# Templates, a weight per band and the sharpness, refined by gradient descent.
defaults:
  - template@model

model:
  refine: true
  calibrate: true
trainer:
  max_epochs: 300
  check_val_every_n_epoch: 10
