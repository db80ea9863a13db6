"""Functionals and the descent on vectors: the inverse power method and RatioDCA."""
