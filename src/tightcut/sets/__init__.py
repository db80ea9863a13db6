"""Set functions, balances, the sweep, and the result types."""
