# Any other argument of Lightning's Trainer can be added: ++trainer.gradient_clip_val=1
max_epochs: 2000  # passes over the training spectra
accelerator: cpu  # or cuda, or auto; one device, unless you add ++trainer.devices
check_val_every_n_epoch: 50
checkpoint_every_n_epochs: 250
enable_progress_bar: true
