"""New training examples for every epoch, made on the device from the spectra on the grid."""
