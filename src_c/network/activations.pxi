# Activations and their slopes on one tile.

cpdef enum Activation:
    TANH = 0
    LOGISTIC = 1
    RELU = 2


cdef inline vec activated(Activation activation, vec x) noexcept nogil:
    if activation == TANH:
        return vec_tanh(x)
    if activation == LOGISTIC:
        return splat(0.5) + splat(0.5) * vec_tanh(splat(0.5) * x)
    return at_least(x, splat(0))


cdef inline vec slope_at(Activation activation, vec value) noexcept nogil:
    """The activation's derivative, from its value."""
    if activation == TANH:
        return splat(1) - value * value
    if activation == LOGISTIC:
        return value - value * value
    return if_greater(value, splat(0), splat(1), splat(0))


cdef inline unrolled activate_as(
    const Activation activation, vec* values, Py_ssize_t n_units, int n_vectors
) noexcept nogil:
    cdef vec strip[STRIP]
    cdef Py_ssize_t start, v, _unit
    for _unit in range(n_units):
        start = 0
        while n_vectors - start >= STRIP:
            # A strip at a time: one tanh is a long chain, and the compiler can interleave several.
            for v in range(STRIP):
                strip[v] = activated(activation, (values + start)[v])
            for v in range(STRIP):
                (values + start)[v] = strip[v]
            start += STRIP
        for v in range(start, n_vectors):
            values[v] = activated(activation, values[v])
        values += TILE


cdef void activate(Activation activation, vec* values, Py_ssize_t n_units, int n_vectors) noexcept nogil:
    """The loop is inlined once for each activation, so that no choice is made inside it."""
    if activation == TANH:
        activate_as(TANH, values, n_units, n_vectors)
    elif activation == LOGISTIC:
        activate_as(LOGISTIC, values, n_units, n_vectors)
    else:
        activate_as(RELU, values, n_units, n_vectors)


cdef void activate_in_order(Activation activation, vec* values, Py_ssize_t n_units, int n_vectors) noexcept nogil:
    """As `activate`, but never lower for a higher input. `vec_tanh` is quicker, and wavers in its last bit."""
    cdef float* unit
    cdef Py_ssize_t u, r
    if activation == RELU:
        activate(activation, values, n_units, n_vectors)
        return
    for u in range(n_units):
        unit = <float*>(values + u * TILE)
        for r in range(n_vectors * LANES):
            unit[r] = <float>(tanh(unit[r]) if activation == TANH else 0.5 + 0.5 * tanh(0.5 * unit[r]))


cdef void apply_slopes(
    Activation activation, const vec* values, vec* deltas, Py_ssize_t n_units, int n_vectors
) noexcept nogil:
    cdef Py_ssize_t u, v
    for u in range(n_units):
        for v in range(u * TILE, u * TILE + n_vectors):
            deltas[v] = deltas[v] * slope_at(activation, values[v])
