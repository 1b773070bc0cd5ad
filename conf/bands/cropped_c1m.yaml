# The nine of Gaia's proposed medium bands that SMASS II covers (Jordi et al. 2006, MNRAS 367, 290).
# Half-maximum edges in nm.
C1M467: [458, 478]
C1M506: [488, 524]
C1M515: [506, 524]
C1M549: [538, 560]
C1M656: [652.8, 659.8]
C1M716: [703, 729]
C1M747: [731, 763]
C1M825: [808, 842]
C1M861: [845, 877]
