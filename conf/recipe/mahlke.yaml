# @package _global_
# The recipe of the shipped model `mahlke`.
defaults:
  - infrared
  - _self_

model:
  hidden: [192, 128]
  members: 2
  decay_epochs: 120
preprocess:
  features: {albedo: true}
augment:
  copies: 1
  steps:
    mixup: null
    tilt: {chance: 0.15}
    noise: {chance: 0.3}
    cut: {chance: 0.15}
    albedo: {scatter: 0.02, unknown: 0.25}
