tensorboard: null
