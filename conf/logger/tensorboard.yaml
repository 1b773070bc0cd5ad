tensorboard:
  _target_: spectaxon.training.loggers.CurveLogger
