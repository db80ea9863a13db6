"""The 1-norm relaxations: minimum cut, the descent on sets, the TV prox and routing."""
