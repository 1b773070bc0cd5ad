# @package _global_
# A backbone of your own: model._target_=my.Net. Keys that you add here are its arguments.
defaults:
  - robust

model:
  name: own
  _target_: ???
  members: 1
  decay_epochs: 100
  batch_size: 32
