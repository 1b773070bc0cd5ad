defaults:
  - override /bands@_global_.bands: c1m
  - override /preprocess@_global_.preprocess: magnitudes

name: Tholen
keyword: tholen
notation: tholen
classes: [A, B, C, D, F, G, Q, R, S, T, V, X]
aliases: {E: X, M: X, P: X}
albedo_splits:  # the limits lie in the gaps between the albedo ranges of Tholen's P, M and E
  X: {P: 0.0, M: 0.07, E: 0.3}
complexes:
  C: [B, C, F, G]
means:
  credits: Class means of Tholen 1984 (PhD thesis, University of Arizona); V is Vesta's ECAS colours.
  ecas_colours:  # s-v, u-v, b-v, v-w, v-x, v-p, v-z
    A: [1.015, 0.779, 0.381, 0.305, 0.24, 0.141, 0.034]
    B: [0.192, 0.098, -0.015, -0.011, -0.038, -0.062, -0.1]
    C: [0.245, 0.155, 0.024, 0.003, 0.019, 0.019, 0.028]
    D: [0.128, 0.103, 0.067, 0.153, 0.273, 0.34, 0.367]
    F: [0.02, -0.014, -0.049, 0.008, -0.013, -0.032, -0.066]
    G: [0.42, 0.29, 0.069, -0.02, -0.005, -0.002, -0.003]
    Q: [0.746, 0.434, 0.153, 0.091, -0.042, -0.163, -0.168]
    R: [0.765, 0.567, 0.254, 0.19, -0.042, -0.124, -0.008]
    S: [0.552, 0.419, 0.188, 0.169, 0.159, 0.138, 0.16]
    T: [0.316, 0.239, 0.105, 0.116, 0.215, 0.226, 0.223]
    V: [0.652, 0.428, 0.142, 0.085, -0.168, -0.268, 0.004]
    X: [0.117, 0.08, 0.028, 0.068, 0.105, 0.123, 0.132]
