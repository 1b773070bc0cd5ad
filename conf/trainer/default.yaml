max_epochs: 2000  # passes over the training spectra
accelerator: cpu  # or cuda, or auto; always one device
check_val_every_n_epoch: 50
checkpoint_every_n_epochs: 250
enable_progress_bar: true
