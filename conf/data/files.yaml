# Your labels files. Without test rows or a test file, the run cross-validates.
name: files
train: ???
test: null
wavelength_unit: ""
flux_unit: ""
columns: []  # what each column holds, such as [wavelength,skip,flux]
