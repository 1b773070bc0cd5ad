# Trains on Pickles' 51 composites, and tests on observed stars.
name: iue
