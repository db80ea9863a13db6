"""The 2-norm relaxations: Laplacian solves, eigenvectors, PageRank and push."""
