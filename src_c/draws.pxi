# Drawing resamples. Every scheme is a number of draws from each of some strata.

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
        cdef bint replace = self.replace
        cdef int32_t size, n_draws, unit
        cdef Py_ssize_t s, i
        for s in range(self.sizes.shape[0]):
            size, n_draws = self.sizes[s], self.draws[s]
            if not replace:
                memcpy(pool, members, size * sizeof(int32_t))
                shuffle_front(stream, pool, size, n_draws)
            for i in range(n_draws):
                unit = members[next_below(stream, size)] if replace else pool[i]
                if counting:
                    out[unit] += 1
                else:
                    out[i] = unit
            members += size
            if not counting:
                out += n_draws
