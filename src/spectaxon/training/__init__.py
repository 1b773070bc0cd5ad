"""Lightning modules, the compiled kernels, and what a run and a sweep do."""
