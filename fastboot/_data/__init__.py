"""From what the user passes to the arrays that the kernels read."""
