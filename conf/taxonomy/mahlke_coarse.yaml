# The ten of Mahlke's classes that a few visible bands tell apart.
name: Mahlke
keyword: mahlke
classes: [A, B, C, D, K, L, Q, S, V, X]
aliases: {Ch: C, E: X, M: X, P: X, O: V, R: V, Z: D}
albedo_splits:  # between the albedo ranges of Mahlke's P, M and E
  X: {P: 0.0, M: 0.08, E: 0.32}
complexes:
  C: [B, C]
  K: [K, L]
  S: [S, Q]
