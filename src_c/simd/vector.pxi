# The vector type. Cython takes it for a float, so `total + weight * x` compiles to vector FMAs.

cdef extern from "simd/vector_math.h" nogil:
    enum: LANES, TILE_ROWS, WIDE_UNITS
    ctypedef float vec
    ctypedef int32_t vec_bits
    # The return type of a function whose loop bounds are constant once it is inlined.
    ctypedef void unrolled "ALWAYS_INLINE void"

    vec splat(float x)
    vec to_floats(vec_bits x)
    vec_bits to_integers(vec x)
    vec if_greater(vec a, vec b, vec then, vec otherwise)
    vec at_least(vec x, vec low)
    vec at_most(vec x, vec high)
    vec is_class(vec targets, float number)
    vec in_register(vec x)
    void prefetch(const void* address)
    float lane_sum(vec x)
    vec vec_abs(vec x)
    vec vec_tanh(vec x)
    vec vec_exp(vec x)
    vec vec_log(vec x)
    vec vec_log1p(vec x)
    vec vec_logistic(vec x)
    vec vec_inverse_root(vec x)

cdef extern from "simd/across.h" nogil:
    vec lane_sums(const vec* x)
    void transpose_square(const float* source, ptrdiff_t source_step, float* out, ptrdiff_t step)

# Rows lie across the lanes, a tile at a time: unit u of a tile is the TILE vectors from u * TILE.
# A tile is small enough for the forward and backward passes to share it in the cache.
cdef enum:
    TILE = TILE_ROWS // LANES
    # The passes work on this many vectors at once, and singly on those that are left over.
    STRIP = 3


cdef inline Py_ssize_t ceil_div(Py_ssize_t total, Py_ssize_t part) noexcept nogil:
    return (total + part - 1) // part


cdef inline int tile_vectors(Py_ssize_t n_rows) noexcept nogil:
    """The vectors in use in a tile that starts with `n_rows` rows to go."""
    return TILE if n_rows >= TILE_ROWS else <int>ceil_div(n_rows, LANES)


cdef inline float* cell(const vec* tiles, Py_ssize_t n_units, Py_ssize_t row, Py_ssize_t unit) noexcept nogil:
    """Where a row's value of a unit lies in consecutive tiles of `n_units` units."""
    return <float*>tiles + (row // TILE_ROWS * n_units + unit) * TILE_ROWS + row % TILE_ROWS


cdef inline float in_lane(const vec* x, int lane) noexcept nogil:
    return (<const float*>x)[lane]


cdef inline vec where(vec chosen, vec then, vec otherwise) noexcept nogil:
    """`chosen` is 1 or 0 in each lane. Unlike a product with it, this lets no NaN through."""
    return if_greater(chosen, splat(0), then, otherwise)


# Weights, gradients and search directions are padded with zeros to whole vectors.

cdef inline void clear(vec* out, Py_ssize_t n_vectors) noexcept nogil:
    """For a few vectors. Were the compiler to see the zero, it would call `memset`, which is slow to start."""
    cdef vec zero = in_register(splat(0))
    cdef Py_ssize_t v
    for v in range(n_vectors):
        out[v] = zero


cdef inline vec lane_dots(const vec* a, const vec* b, Py_ssize_t n_vectors) noexcept nogil:
    """The dot product in each lane."""
    cdef vec even = splat(0), odd = splat(0)
    cdef Py_ssize_t v = 0
    while v + 1 < n_vectors:
        even = even + a[v] * b[v]
        odd = odd + a[v + 1] * b[v + 1]
        v += 2
    if v < n_vectors:
        even = even + a[v] * b[v]
    return even + odd


cdef inline double dot(const vec* a, const vec* b, Py_ssize_t n_vectors) noexcept nogil:
    return lane_sum(lane_dots(a, b, n_vectors))


cdef inline void add_scaled(
    vec* out, const vec* a, float factor, const vec* b, Py_ssize_t n_vectors
) noexcept nogil:
    """out = a + factor * b"""
    cdef Py_ssize_t v
    for v in range(n_vectors):
        out[v] = a[v] + factor * b[v]


cdef inline void set_scaled(vec* out, float factor, const vec* a, Py_ssize_t n_vectors) noexcept nogil:
    """out = factor * a"""
    cdef Py_ssize_t v
    for v in range(n_vectors):
        out[v] = factor * a[v]


cdef inline void add_scaled_where(
    vec chosen, vec* out, const vec* a, vec factor, const vec* b, Py_ssize_t n_vectors
) noexcept nogil:
    """out = a + factor * b, in the `chosen` lanes"""
    cdef Py_ssize_t v
    for v in range(n_vectors):
        out[v] = where(chosen, a[v] + factor * b[v], out[v])


cdef inline void set_scaled_where(vec chosen, vec* out, vec factor, const vec* a, Py_ssize_t n_vectors) noexcept nogil:
    """out = factor * a, in the `chosen` lanes"""
    cdef Py_ssize_t v
    for v in range(n_vectors):
        out[v] = where(chosen, factor * a[v], out[v])


cdef inline void keep_signs(vec* weights, const vec* signs, Py_ssize_t n_vectors) noexcept nogil:
    """Set to 0 each weight that has crossed it. `signs` has 1 or -1 for a weight that is bound, and else 0."""
    cdef Py_ssize_t v
    for v in range(n_vectors):
        weights[v] = if_greater(splat(0), signs[v] * weights[v], splat(0), weights[v])


cdef inline void take_signs(vec* weights, const vec* signs, Py_ssize_t n_vectors) noexcept nogil:
    """As `keep_signs`, for a random start, in which a weight of 0 would leave its unit idle."""
    cdef Py_ssize_t v
    for v in range(n_vectors):
        weights[v] = if_greater(splat(0), signs[v] * weights[v], -weights[v], weights[v])


cdef inline float scalar_log(float x) noexcept nogil:
    """Ours and not the C library's, whose last bit differs from one system to the next."""
    cdef vec result = vec_log(splat(x))
    return (<float*>&result)[0]
