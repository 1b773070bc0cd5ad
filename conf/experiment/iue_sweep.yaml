# @package _global_
# The six networks of the stellar paper's Table 1.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.hidden: "[30],[60],[120],[30,30],[60,60],[120,120]"
