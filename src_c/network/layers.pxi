# The two matrix products of one layer on one tile.
#
# Both keep a block of 4 x 3 sums in registers: with the operands, that fills the 16 of AVX2.
# AVX-512 has 32, and takes a wide block of 8 x 3 while that many units are left.
# `bench/test_gradient_pass.py` measures them against the processor's peak.

cdef enum:
    BLOCK_INPUTS = 3

# Element (unit, input) is values[unit * unit_step + input * input_step], so a transpose is a swap of steps.
cdef struct Matrix:
    const float* values
    const float* biases  # one per unit, unit_step apart; or NULL
    Py_ssize_t n_units, n_inputs
    Py_ssize_t unit_step, input_step


cdef inline int block_size(Py_ssize_t n_left) noexcept nogil:
    """The last two blocks share their units evenly, since a narrow one has too few sums to hide their latency."""
    if n_left >= 2 * WIDE_UNITS:
        return WIDE_UNITS
    return <int>(n_left if n_left <= WIDE_UNITS else (n_left + 1) // 2)


cdef inline vec weight_at(const float* weights, Py_ssize_t i, const bint per_lane) noexcept nogil:
    """With a network in each lane a weight is a vector. Otherwise all the lanes share it."""
    return (<const vec*>weights)[i] if per_lane else splat(weights[i])


cdef inline unrolled multiply_block(
    const Matrix* matrix, const bint per_lane, Py_ssize_t first, const int n_units,
    const vec* inputs, vec* out, const int span,
) noexcept nogil:
    cdef vec sums[WIDE_UNITS][STRIP]
    cdef vec strip[STRIP]
    cdef vec weight
    cdef Py_ssize_t unit_step = matrix.unit_step, at = first * unit_step, u, v, _input
    for u in range(n_units):
        weight = weight_at(matrix.biases, at + u * unit_step, per_lane) if matrix.biases else splat(0)
        for v in range(span):
            sums[u][v] = weight
    for _input in range(matrix.n_inputs):
        for v in range(span):
            strip[v] = in_register(inputs[v])
        for u in range(n_units):
            weight = weight_at(matrix.values, at + u * unit_step, per_lane)
            weight = in_register(weight) if span > 1 else weight
            for v in range(span):
                sums[u][v] = sums[u][v] + weight * strip[v]
        at += matrix.input_step
        inputs += TILE
    for u in range(n_units):
        for v in range(span):
            out[(first + u) * TILE + v] = sums[u][v]


cdef inline unrolled multiply_units(
    const Matrix* matrix, const bint per_lane, Py_ssize_t first, const int n_units,
    const vec* inputs, vec* out, int n_vectors,
) noexcept nogil:
    cdef int v = 0
    while n_vectors - v >= STRIP:
        multiply_block(matrix, per_lane, first, n_units, inputs + v, out + v, STRIP)
        v += STRIP
    while v < n_vectors:
        multiply_block(matrix, per_lane, first, n_units, inputs + v, out + v, 1)
        v += 1


cdef inline unrolled multiply_as(
    Matrix matrix, const bint per_lane, const vec* inputs, vec* out, int n_vectors
) noexcept nogil:
    """`matrix` is a copy, as for all the compiler knows a store to `out` could change the caller's."""
    cdef Py_ssize_t unit = 0
    cdef int size
    while unit < matrix.n_units:
        size = block_size(matrix.n_units - unit)
        if size == 1:
            multiply_units(&matrix, per_lane, unit, 1, inputs, out, n_vectors)
        elif size == 2:
            multiply_units(&matrix, per_lane, unit, 2, inputs, out, n_vectors)
        elif size == 3:
            multiply_units(&matrix, per_lane, unit, 3, inputs, out, n_vectors)
        elif size == 4:
            multiply_units(&matrix, per_lane, unit, 4, inputs, out, n_vectors)
        elif WIDE_UNITS > 4 and size == 5:
            multiply_units(&matrix, per_lane, unit, 5, inputs, out, n_vectors)
        elif WIDE_UNITS > 4 and size == 6:
            multiply_units(&matrix, per_lane, unit, 6, inputs, out, n_vectors)
        elif WIDE_UNITS > 4 and size == 7:
            multiply_units(&matrix, per_lane, unit, 7, inputs, out, n_vectors)
        elif WIDE_UNITS > 4 and size == 8:
            multiply_units(&matrix, per_lane, unit, 8, inputs, out, n_vectors)
        unit += size


cdef void multiply(const Matrix* matrix, int n_lanes, const vec* inputs, vec* out, int n_vectors) noexcept nogil:
    """out = biases + matrix @ inputs, where each element of the matrix is `n_lanes` floats."""
    if n_lanes > 1:
        multiply_as(matrix[0], True, inputs, out, n_vectors)
    else:
        multiply_as(matrix[0], False, inputs, out, n_vectors)


cdef inline unrolled accumulate_block(
    const vec* deltas, const int n_units, const vec* inputs, const int n_inputs,
    vec* gradient, const bint with_biases, vec* biases, Py_ssize_t unit_step, int n_vectors,
) noexcept nogil:
    cdef vec sums[WIDE_UNITS][BLOCK_INPUTS]
    cdef vec bias_sums[WIDE_UNITS]
    cdef vec delta
    cdef Py_ssize_t u, i, v
    for u in range(n_units):
        bias_sums[u] = splat(0)
        for i in range(n_inputs):
            sums[u][i] = splat(0)
    for v in range(n_vectors):
        for u in range(n_units):
            delta = in_register(deltas[u * TILE + v])
            bias_sums[u] = bias_sums[u] + delta
            for i in range(n_inputs):
                sums[u][i] = sums[u][i] + delta * inputs[i * TILE + v]
    # The gradient is read last, so that no product waits for it to reach the first-level cache.
    for u in range(n_units):
        for i in range(n_inputs):
            gradient[u * unit_step + i] = gradient[u * unit_step + i] + sums[u][i]
        if with_biases:
            biases[u * unit_step] = biases[u * unit_step] + bias_sums[u]


cdef inline unrolled accumulate_units(
    const vec* deltas, const int n_units, const vec* inputs, Py_ssize_t n_inputs,
    vec* gradient, Py_ssize_t step, int n_vectors,
) noexcept nogil:
    """The biases ride with the last block, whose deltas are loaded already."""
    cdef vec* biases = gradient + step - 1
    cdef bint has_room = 4 * n_units <= 3 * WIDE_UNITS
    while n_inputs >= BLOCK_INPUTS + has_room:
        accumulate_block(deltas, n_units, inputs, BLOCK_INPUTS, gradient, False, biases, step, n_vectors)
        inputs += BLOCK_INPUTS * TILE
        gradient += BLOCK_INPUTS
        n_inputs -= BLOCK_INPUTS
    if n_inputs == 3 and has_room:
        accumulate_block(deltas, n_units, inputs, 3, gradient, True, biases, step, n_vectors)
    elif n_inputs == 2:
        accumulate_block(deltas, n_units, inputs, 2, gradient, True, biases, step, n_vectors)
    elif n_inputs == 1:
        accumulate_block(deltas, n_units, inputs, 1, gradient, True, biases, step, n_vectors)
    else:
        accumulate_block(deltas, n_units, inputs, 0, gradient, True, biases, step, n_vectors)


cdef inline void accumulate(
    const vec* deltas, Py_ssize_t n_units, const vec* inputs, Py_ssize_t n_inputs, vec* gradient, int n_vectors
) noexcept nogil:
    """Add deltas x inputs to `gradient`, which has a vector per weight. Nothing is summed across the lanes."""
    accumulate_spaced(deltas, n_units, inputs, n_inputs, gradient, n_inputs + 1, n_vectors)


cdef void accumulate_spaced(
    const vec* deltas, Py_ssize_t n_units, const vec* inputs, Py_ssize_t n_inputs,
    vec* gradient, Py_ssize_t step, int n_vectors,
) noexcept nogil:
    """The same where each unit has `step` weights, of which the first are these inputs' and the last is its bias."""
    cdef int size
    while n_units:
        size = block_size(n_units)
        if size == 1:
            accumulate_units(deltas, 1, inputs, n_inputs, gradient, step, n_vectors)
        elif size == 2:
            accumulate_units(deltas, 2, inputs, n_inputs, gradient, step, n_vectors)
        elif size == 3:
            accumulate_units(deltas, 3, inputs, n_inputs, gradient, step, n_vectors)
        elif size == 4:
            accumulate_units(deltas, 4, inputs, n_inputs, gradient, step, n_vectors)
        elif WIDE_UNITS > 4 and size == 5:
            accumulate_units(deltas, 5, inputs, n_inputs, gradient, step, n_vectors)
        elif WIDE_UNITS > 4 and size == 6:
            accumulate_units(deltas, 6, inputs, n_inputs, gradient, step, n_vectors)
        elif WIDE_UNITS > 4 and size == 7:
            accumulate_units(deltas, 7, inputs, n_inputs, gradient, step, n_vectors)
        elif WIDE_UNITS > 4 and size == 8:
            accumulate_units(deltas, 8, inputs, n_inputs, gradient, step, n_vectors)
        deltas += size * TILE
        gradient += size * step
        n_units -= size
