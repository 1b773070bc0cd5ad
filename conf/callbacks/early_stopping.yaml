# Stops once the validation error no longer falls, and keeps the weights that had the lowest.
early_stopping:
  _target_: lightning.pytorch.callbacks.EarlyStopping
  monitor: error/validation
  mode: min
  patience: 5  # validations, one every trainer.check_val_every_n_epoch
keep_best:
  _target_: spectaxon.training.callbacks.KeepBest
  monitor: ${callbacks.early_stopping.monitor}
  mode: ${callbacks.early_stopping.mode}
