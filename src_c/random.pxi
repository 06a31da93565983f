# Random numbers addressed by (seed, purpose, resample number), so that they cannot depend on how the
# work is cut. The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): the seed is its
# key, and its counter is (block, block's high half, resample number, purpose).

cpdef enum Purpose:
    DRAWS = 0
    START = 1
    ORDER = 2
    BUDGET = 3
    NOISE = 4
    VALIDATION = 5
    SEARCH = 6

cdef enum:
    # Blocks made together, so that the compiler can put them across a vector.
    STREAM_BLOCKS = 16
    STREAM_WORDS = 4 * STREAM_BLOCKS

cdef struct Stream:
    uint64_t seed
    uint64_t block
    uint32_t purpose
    uint32_t number
    int used
    uint32_t words[STREAM_WORDS]


cdef inline void open_stream(Stream* stream, uint64_t seed, uint32_t purpose, uint32_t number) noexcept nogil:
    stream.seed = seed
    stream.block = 0
    stream.purpose = purpose
    stream.number = number
    stream.used = STREAM_WORDS


cdef void refill(Stream* stream) noexcept nogil:
    cdef uint32_t a, b, c, d, key_low, key_high
    cdef uint32_t block_low = <uint32_t>stream.block, block_high = <uint32_t>(stream.block >> 32)
    cdef uint64_t first, second
    cdef int i, _round
    for i in range(STREAM_BLOCKS):
        a, b, c, d = block_low + i, block_high, stream.number, stream.purpose
        key_low, key_high = <uint32_t>stream.seed, <uint32_t>(stream.seed >> 32)
        for _round in range(10):
            first = <uint64_t>a * 0xD2511F53U
            second = <uint64_t>c * 0xCD9E8D57U
            a = <uint32_t>(second >> 32) ^ b ^ key_low
            b = <uint32_t>second
            c = <uint32_t>(first >> 32) ^ d ^ key_high
            d = <uint32_t>first
            key_low += 0x9E3779B9U
            key_high += 0xBB67AE85U
        stream.words[4 * i] = a
        stream.words[4 * i + 1] = b
        stream.words[4 * i + 2] = c
        stream.words[4 * i + 3] = d
    stream.block += STREAM_BLOCKS
    stream.used = 0


cdef inline uint32_t next_word(Stream* stream) noexcept nogil:
    if stream.used == STREAM_WORDS:
        refill(stream)
    stream.used += 1
    return stream.words[stream.used - 1]


cdef inline uint32_t next_below(Stream* stream, uint32_t limit) noexcept nogil:
    """A whole number in [0, limit), by Lemire's (2019) method: rejection removes the modulo bias."""
    cdef uint64_t product = <uint64_t>next_word(stream) * limit
    # The first test only saves time, by sparing nearly every draw the division.
    while <uint32_t>product < limit and <uint32_t>product < <uint32_t>(0U - limit) % limit:
        product = <uint64_t>next_word(stream) * limit
    return <uint32_t>(product >> 32)


cdef inline float next_signed(Stream* stream) noexcept nogil:
    """Uniform on [-1, 1)."""
    return <float>(next_word(stream) >> 8) / <float>8388608 - <float>1


cdef inline void shuffle_front(
    Stream* stream, int32_t* items, Py_ssize_t n_items, Py_ssize_t n_wanted
) noexcept nogil:
    """Bring a uniform choice of `n_wanted` items to the front, in random order (Fisher and Yates)."""
    cdef Py_ssize_t i, other
    for i in range(n_wanted):
        other = i + next_below(stream, <uint32_t>(n_items - i))
        items[i], items[other] = items[other], items[i]
