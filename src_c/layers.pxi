# The two matrix products of one layer on one tile.
#
# Both keep a block of 4 x 3 sums in registers: with the operands, that fills the 16 of AVX2.
# AVX-512 has 32, and takes a wide block of 8 x 3 while that many units are left.
# `bench/test_gradient_pass.py` measures them against the processor's peak.

cdef enum:
    BLOCK_UNITS = 4
    BLOCK_INPUTS = 3

# Element (unit, input) is values[unit * unit_step + input * input_step], so a transpose is a swap of steps.
cdef struct Matrix:
    const float* values
    const float* biases  # one per unit, unit_step apart; or NULL
    Py_ssize_t n_units, n_inputs
    Py_ssize_t unit_step, input_step


cdef inline unrolled multiply_block(
    const Matrix* matrix, Py_ssize_t first, const int n_units, const vec* inputs, vec* out, int n_vectors
) noexcept nogil:
    cdef vec sums[WIDE_UNITS][STRIP]
    cdef vec weight
    # Copied out, as for all the compiler knows a store to `out` could change the matrix.
    cdef Py_ssize_t unit_step = matrix.unit_step, input_step = matrix.input_step, u, v
    cdef const float* values = matrix.values + first * unit_step
    cdef const float* biases = matrix.biases + first * unit_step if matrix.biases else NULL
    cdef const vec* inputs_end = inputs + matrix.n_inputs * TILE
    cdef const float* column
    cdef const vec* strip
    cdef Py_ssize_t start = 0
    out += first * TILE
    while start < n_vectors:
        for u in range(n_units):
            for v in range(STRIP):
                sums[u][v] = splat(biases[u * unit_step] if biases else 0)
        column, strip = values, inputs
        while strip != inputs_end:
            for u in range(n_units):
                weight = splat(column[u * unit_step])
                for v in range(STRIP):
                    sums[u][v] = sums[u][v] + weight * (strip + start)[v]
            column += input_step
            strip += TILE
        for u in range(n_units):
            for v in range(STRIP):
                (out + start)[u * TILE + v] = sums[u][v]
        start += STRIP


cdef void multiply(const Matrix* matrix, const vec* inputs, vec* out, int n_vectors) noexcept nogil:
    """out = biases + matrix @ inputs"""
    cdef Py_ssize_t unit = 0
    while matrix.n_units - unit >= WIDE_UNITS:
        multiply_block(matrix, unit, WIDE_UNITS, inputs, out, n_vectors)
        unit += WIDE_UNITS
    if matrix.n_units - unit >= BLOCK_UNITS:
        multiply_block(matrix, unit, BLOCK_UNITS, inputs, out, n_vectors)
        unit += BLOCK_UNITS
    if matrix.n_units - unit == 3:
        multiply_block(matrix, unit, 3, inputs, out, n_vectors)
    elif matrix.n_units - unit == 2:
        multiply_block(matrix, unit, 2, inputs, out, n_vectors)
    elif matrix.n_units - unit == 1:
        multiply_block(matrix, unit, 1, inputs, out, n_vectors)


cdef inline unrolled accumulate_block(
    const vec* deltas, const int n_units, const vec* inputs, const int n_inputs,
    vec* gradient, Py_ssize_t unit_step, int n_vectors,
) noexcept nogil:
    cdef vec sums[WIDE_UNITS][BLOCK_INPUTS]
    cdef vec delta
    cdef Py_ssize_t u, i, v
    for u in range(n_units):
        for i in range(n_inputs):
            sums[u][i] = gradient[u * unit_step + i]
    for v in range(n_vectors):
        for u in range(n_units):
            delta = in_register(deltas[u * TILE + v])
            for i in range(n_inputs):
                sums[u][i] = sums[u][i] + delta * inputs[i * TILE + v]
    for u in range(n_units):
        for i in range(n_inputs):
            gradient[u * unit_step + i] = sums[u][i]


cdef inline unrolled accumulate_units(
    const vec* deltas, const int n_units, const vec* inputs, Py_ssize_t n_inputs,
    vec* gradient, Py_ssize_t step, int n_vectors,
) noexcept nogil:
    cdef vec biases[WIDE_UNITS]
    cdef Py_ssize_t u, v, i = 0
    while n_inputs - i >= BLOCK_INPUTS:
        accumulate_block(deltas, n_units, inputs + i * TILE, BLOCK_INPUTS, gradient + i, step, n_vectors)
        i += BLOCK_INPUTS
    if n_inputs - i == 2:
        accumulate_block(deltas, n_units, inputs + i * TILE, 2, gradient + i, step, n_vectors)
    elif n_inputs - i == 1:
        accumulate_block(deltas, n_units, inputs + i * TILE, 1, gradient + i, step, n_vectors)

    for u in range(n_units):
        biases[u] = gradient[u * step + step - 1]
    for v in range(n_vectors):
        for u in range(n_units):
            biases[u] = biases[u] + deltas[u * TILE + v]
    for u in range(n_units):
        gradient[u * step + step - 1] = biases[u]


cdef inline void accumulate(
    const vec* deltas, Py_ssize_t n_units, const vec* inputs, Py_ssize_t n_inputs, vec* gradient, int n_vectors
) noexcept nogil:
    """Add deltas x inputs to `gradient`, which has a vector per weight: its lanes are summed later."""
    accumulate_spaced(deltas, n_units, inputs, n_inputs, gradient, n_inputs + 1, n_vectors)


cdef void accumulate_spaced(
    const vec* deltas, Py_ssize_t n_units, const vec* inputs, Py_ssize_t n_inputs,
    vec* gradient, Py_ssize_t step, int n_vectors,
) noexcept nogil:
    """The same where each unit has `step` weights, of which the first are these inputs' and the last is its bias."""
    cdef Py_ssize_t unit = 0
    while n_units - unit >= WIDE_UNITS:
        accumulate_units(deltas + unit * TILE, WIDE_UNITS, inputs, n_inputs, gradient + unit * step, step, n_vectors)
        unit += WIDE_UNITS
    if n_units - unit >= BLOCK_UNITS:
        accumulate_units(deltas + unit * TILE, BLOCK_UNITS, inputs, n_inputs, gradient + unit * step, step, n_vectors)
        unit += BLOCK_UNITS
    if n_units - unit == 3:
        accumulate_units(deltas + unit * TILE, 3, inputs, n_inputs, gradient + unit * step, step, n_vectors)
    elif n_units - unit == 2:
        accumulate_units(deltas + unit * TILE, 2, inputs, n_inputs, gradient + unit * step, step, n_vectors)
    elif n_units - unit == 1:
        accumulate_units(deltas + unit * TILE, 1, inputs, n_inputs, gradient + unit * step, step, n_vectors)
