# Finding where values lie among rising edges.

cdef inline unrolled count_each_below(
    const double* edges, Py_ssize_t n_edges, const double* values, Py_ssize_t n_values, int32_t* out
) noexcept nogil:
    """How many `edges` are below each value, or 0 for NaN. All take each step in turn, so none waits on its last."""
    cdef Py_ssize_t r
    cdef int32_t half
    for r in range(n_values):
        out[r] = 0
    while n_edges:
        half = <int32_t>((n_edges + 1) >> 1)
        for r in range(n_values):
            # A mask, since a compiler makes a branch of a product, and mispredicts half of them.
            out[r] += half & -<int32_t>((edges + half - 1)[out[r]] < values[r])
        n_edges -= half


cdef inline int count_below(const double* edges, Py_ssize_t n_edges, double value) noexcept nogil:
    cdef int32_t count
    count_each_below(edges, n_edges, &value, 1, &count)
    return count
