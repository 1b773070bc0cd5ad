# Each band's value is the Sun's absolute magnitude in the system's own convention. They are those of Willmer
# 2018 (ApJS 236, 47), with the colours of Holmberg, Flynn & Portinari 2006 (MNRAS 367, 449) in SDSS and UBVRI.
sdss:  # AB
  speclite: sdss2010
  sun: {u: 6.50, g: 5.10, r: 4.65, i: 4.53, z: 4.49}
lsst:  # AB
  speclite: lsst2023
  aliases: [rubin]
  sun: {u: 6.27, g: 5.06, r: 4.64, i: 4.52, z: 4.51, y: 4.50}
panstarrs:  # AB; a band without a value has its own computed
  speclite: panstarrs
  aliases: [ps, ps1, pan-starrs]
  sun: {g: 5.03, r: 4.64, i: 4.52, z: 4.51, y: 4.50, w: null}
bessell:  # Vega
  speclite: bessell
  aliases: [johnson, cousins, johnson-cousins]
  sun: {U: 5.625, B: 5.452, V: 4.81, R: 4.456, I: 4.124}
2mass:  # Vega
  speclite: twomass
  aliases: [twomass]
  sun: {J: 3.67, H: 3.32, Ks: 3.27}
ecas:  # its colours are defined as zero for the Sun; the edges are those of conf/bands/ecas.yaml
  sun: {s: 0, u: 0, b: 0, v: 0, w: 0, x: 0, p: 0, z: 0}
  errors: {s: 0.04, u: 0.03, b: 0.02, v: 0.01, w: 0.015, x: 0.02, p: 0.025, z: 0.03}  # where none is stated
