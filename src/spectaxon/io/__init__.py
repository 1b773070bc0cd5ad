"""From files to `Spectra`, one module per family of formats; and result tables to files."""
