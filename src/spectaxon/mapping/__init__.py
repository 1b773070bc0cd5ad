"""Maps of spectra that have no labels."""
