# Drawing resamples. Every scheme is a number of draws from each of some strata.

cdef enum:
    UNITS_AT_ONCE = 256


cdef class Strata:
    """Stratum s is the next `sizes[s]` of `members`, and gives `draws[s]` draws to each resample.

    `members` holds numbers in [0, n_units); a unit is a row or a group.
    """

    cdef const int32_t[::1] members, sizes, draws
    cdef bint replace
    cdef readonly Py_ssize_t n_units, n_draws

    def __cinit__(
        self,
        const int32_t[::1] members not None,
        const int32_t[::1] sizes not None,
        const int32_t[::1] draws not None,
        Py_ssize_t n_units,
        bint replace,
    ):
        cdef Py_ssize_t s, n_members = 0
        require_size("draws", draws.shape[0], sizes.shape[0])
        require_indices("members", members, n_units)
        for s in range(sizes.shape[0]):
            require(sizes[s] >= 0 and draws[s] >= 0, "sizes and draws must not be negative")
            require(draws[s] <= sizes[s] or (replace and sizes[s] > 0), "a stratum is too small for its draws")
            n_members += sizes[s]
            self.n_draws += draws[s]
        require_size("members", members.shape[0], n_members)
        self.members, self.sizes, self.draws = members, sizes, draws
        self.n_units, self.replace = n_units, replace

    def indices(self, uint64_t seed, uint32_t purpose, uint32_t first, int32_t[:, ::1] out not None):
        """Write the units drawn by resamples first, first + 1, ... to `out` (n_resamples, n_draws)."""
        require_size("out", out.shape[1], self.n_draws)
        self.fill(seed, purpose, first, out, False)

    def counts(self, uint64_t seed, uint32_t purpose, uint32_t first, int32_t[:, ::1] out not None):
        """Write how often those same draws hit each unit to `out` (n_resamples, n_units)."""
        require_size("out", out.shape[1], self.n_units)
        self.fill(seed, purpose, first, out, True)

    cdef int fill(
        self, uint64_t seed, uint32_t purpose, uint32_t first, int32_t[:, ::1] out, bint counting
    ) except -1:
        cdef Arena arena = Arena()
        cdef int32_t* pool = arena.integers(0 if self.replace else self.members.shape[0])
        cdef Stream stream
        cdef Py_ssize_t b
        with nogil:
            for b in range(out.shape[0]):
                open_stream(&stream, seed, purpose, first + <uint32_t>b)
                if counting:
                    memset(&out[b, 0], 0, self.n_units * sizeof(int32_t))
                self.draw(&stream, pool, &out[b, 0], counting)
        return 0

    cdef void draw(self, Stream* stream, int32_t* pool, int32_t* out, bint counting) noexcept nogil:
        cdef const int32_t* members = &self.members[0]
        cdef int32_t units[UNITS_AT_ONCE]
        cdef Py_ssize_t s, left, n_units
        for s in range(self.sizes.shape[0]):
            left = self.draws[s]
            if not self.replace:
                memcpy(pool, members, self.sizes[s] * sizeof(int32_t))
                shuffle_front(stream, pool, self.sizes[s], left)
                out = record(pool, left, out, counting)
            while self.replace and left:
                n_units = min(left, <Py_ssize_t>UNITS_AT_ONCE)
                choose(stream, members, self.sizes[s], units, n_units)
                out = record(units, n_units, out, counting)
                left -= n_units
            members += self.sizes[s]


cdef int32_t* record(const int32_t* units, Py_ssize_t n_units, int32_t* out, bint counting) noexcept nogil:
    """Count `units` in `out`, or else append them. Return where the next ones go."""
    cdef int32_t four[4]
    cdef Py_ssize_t i, j
    if not counting:
        memcpy(out, units, n_units * sizeof(int32_t))
        return out + n_units
    # Read ahead: many hosts forbid a load to pass a store whose address is still unknown.
    for i in range(n_units // 4):
        for j in range(4):
            four[j] = units[4 * i + j]
        for j in range(4):
            out[four[j]] += 1
    for i in range(n_units // 4 * 4, n_units):
        out[units[i]] += 1
    return out
