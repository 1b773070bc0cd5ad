# Gaia's proposed broad bands (Jordi et al. 2006, MNRAS 367, 290).
# Half-maximum edges in nm.
C1B431: [380, 482]
C1B556: [492, 620]
C1B655: [620, 690]
C1B768: [690, 846]
C1B916: [866, 966]
