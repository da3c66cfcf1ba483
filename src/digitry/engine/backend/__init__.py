"""How the mathematics becomes fast: compiled kernels, vectors, tiles and threads."""
