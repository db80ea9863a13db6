"""Coarsening, local search, and the cycle that carries cuts between levels."""
