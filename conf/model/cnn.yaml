# @package _global_
# A one-dimensional convolutional network.
defaults:
  - robust

model:
  name: cnn
  channels: [16, 32, 32]  # a convolution each, which halves the length
  kernel_size: 7
  hidden: [64]  # dense layers after them
  members: 1
  learning_rate: 0.002
  decay_epochs: 100
  batch_size: 32
