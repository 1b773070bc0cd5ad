"""Files and folders to `Spectra`: formats, instruments, merging and labels files. It imports no torch."""
