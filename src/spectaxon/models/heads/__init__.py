"""A head per target: how its labels are read, its loss, its result columns and its scores."""
