"""Named data sets, the simulated atlas, augmentation and the DataModule."""
