"""PyPTO's top-k operator on the CPU."""
