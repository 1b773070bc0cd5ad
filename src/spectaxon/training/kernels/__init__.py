"""The paper's one-spectrum-at-a-time rule, compiled: Numba on CPU, Triton on CUDA."""
