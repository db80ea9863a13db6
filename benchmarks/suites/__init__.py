"""One module for each benchmark, holding a function ``run(data, only)``."""
