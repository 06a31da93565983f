# Normal numbers from a stream, a vector at a time.

cdef enum:
    # Each word of the stream gives two normal numbers.
    NORMAL_BLOCK = 2 * STREAM_WORDS


cdef inline vec normal_quantile(vec x) noexcept nogil:
    """The standard normal quantile at (1 + x) / 2, to within 1e-3 for |x| <= 1 - 2^-16: a fitted polynomial."""
    cdef vec w = -vec_log((splat(1) - x) * (splat(1) + x))
    cdef vec tail = (splat(-1.2251596e-05) * w + splat(4.1268351e-04)) * w + splat(-5.0395754e-03)
    return x * (((tail * w + splat(1.8497838e-02)) * w + splat(0.32721086)) * w + splat(1.2533644))


cdef vec* room_for_normals(Arena arena, Py_ssize_t n_values) except NULL:
    return arena.vectors(ceil_div(n_values, NORMAL_BLOCK) * NORMAL_BLOCK // LANES)


cdef void fill_normals(Stream* stream, vec* out, Py_ssize_t n_values, float sd) noexcept nogil:
    """Write whole blocks of normal numbers. Each has 16 random bits, and so lies within 4.33 `sd` of 0."""
    cdef float* values = <float*>out
    cdef float unit = 1.0 / 32768, lowest = 0.5 / 32768 - 1
    cdef Py_ssize_t i, block, n_blocks = ceil_div(n_values, NORMAL_BLOCK)
    for block in range(n_blocks):
        refill(stream)
        for i in range(STREAM_WORDS):
            values[block * NORMAL_BLOCK + i] = <int32_t>(stream.words[i] >> 16)
            values[block * NORMAL_BLOCK + STREAM_WORDS + i] = <int32_t>(stream.words[i] & 0xFFFF)
    for i in range(n_blocks * NORMAL_BLOCK // LANES):
        out[i] = splat(sd) * normal_quantile(splat(unit) * out[i] + splat(lowest))


def stream_normals(uint64_t seed, uint32_t number, float[::1] out not None):
    """Write the first standard normal numbers of a resample's noise to `out`."""
    cdef Arena arena = Arena()
    cdef vec* values = room_for_normals(arena, out.shape[0])
    cdef Stream stream
    open_stream(&stream, seed, NOISE, number)
    fill_normals(&stream, values, out.shape[0], 1)
    memcpy(&out[0], values, out.shape[0] * sizeof(float))
