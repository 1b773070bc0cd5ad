# Your labels files. Without test rows or a test file, the run cross-validates.
name: files
train: ???
test: null
wavelength_unit: ""
flux_unit: ""
