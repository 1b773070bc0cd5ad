# MK temperature types, numbered in order from O0 = 0. Luminosity classes in labels are ignored.
name: MK
keyword: mk
notation: mk
always_shown: [ebv]
classes: [
  O0, O1, O2, O3, O4, O5, O6, O7, O8, O9,
  B0, B1, B2, B3, B4, B5, B6, B7, B8, B9,
  A0, A1, A2, A3, A4, A5, A6, A7, A8, A9,
  F0, F1, F2, F3, F4, F5, F6, F7, F8, F9,
  G0, G1, G2, G3, G4, G5, G6, G7, G8, G9,
  K0,
]
