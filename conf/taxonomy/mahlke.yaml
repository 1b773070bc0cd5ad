# Mahlke, Carry & Mattei 2022 (A&A 665, A26).
name: Mahlke
keyword: mahlke
classes: [A, B, C, Ch, D, E, K, L, M, O, P, Q, R, S, V, X, Z]
fallbacks:
  albedo: {E: X, M: X, P: X}
  hydration: {Ch: C}  # unless the 0.7 µm band stands out of the noise
complexes:
  C: [B, C, Ch]
  D: [D, Z]
  K: [K, L]
  S: [S, Q]
  X: [E, M, P, X]
