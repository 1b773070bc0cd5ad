# A simulated atlas like the stellar paper's: 64 standards and 163 test stars. Needs no download.
name: simulated
seed: 0
