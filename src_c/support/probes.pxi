# Entry points through which the tests and the benchmarks reach the kernels' parts.

N_LANES = LANES


def elementary(str name, float[::1] values not None):
    """Apply "tanh", "logistic", "relu", "exp", "log" or "log1p" to `values` in place."""
    cdef int which = ("tanh", "logistic", "relu", "exp", "log", "log1p").index(name)
    cdef Py_ssize_t i
    cdef vec x
    for i in range(values.shape[0]):
        x = splat(values[i])
        if which <= RELU:
            x = activated(<Activation>which, x)
        elif which == 3:
            x = vec_exp(x)
        elif which == 4:
            x = vec_log(x)
        else:
            x = vec_log1p(x)
        values[i] = (<float*>&x)[0]


def stream_words(uint64_t seed, uint32_t purpose, uint32_t number, uint32_t limit, uint32_t[::1] out not None):
    """Write a stream's first words to `out` or, unless `limit` is 0, its first whole numbers below that."""
    cdef Stream stream
    cdef Py_ssize_t i
    open_stream(&stream, seed, purpose, number)
    for i in range(out.shape[0]):
        out[i] = next_below(&stream, limit) if limit else next_word(&stream)


def peak_loop(Py_ssize_t n_rounds, float factor):
    """Do nothing but independent multiply-adds; return (how many flops, a sum that keeps them alive)."""
    cdef vec sums[12]
    cdef vec total = splat(0), by = splat(factor)
    cdef Py_ssize_t _round
    cdef int i
    for i in range(12):
        sums[i] = splat(i + factor)
    for _round in range(n_rounds):
        for i in range(12):
            sums[i] = sums[i] * by + by
    for i in range(12):
        total = total + sums[i]
    return 2 * 12 * LANES * n_rounds, lane_sum(total)
