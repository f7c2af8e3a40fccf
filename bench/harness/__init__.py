"""The benchmark: starts each contender, times it, checks its output, and prints the figures."""
