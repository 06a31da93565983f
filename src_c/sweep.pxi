# The order in which mini-batches visit a sample.

@cython.final
cdef class Sweep:
    """A packed row for each draw. A row drawn three times is visited three times, not once with a triple step."""

    cdef Arena arena
    cdef int32_t* order
    cdef Py_ssize_t n_draws, capacity, n_visited

    cdef int list_draws(self, Sample sample) except -1 nogil:
        cdef Py_ssize_t r, _copy, n_draws = 0
        for r in range(sample.n_rows):
            n_draws += sample.draws[r]
        if n_draws > self.capacity:
            self.grow(n_draws)
        self.n_draws = self.n_visited = 0
        for r in range(sample.n_rows):
            for _copy in range(sample.draws[r]):
                self.order[self.n_draws] = <int32_t>r
                self.n_draws += 1
        return 0

    cdef int grow(self, Py_ssize_t n_draws) except -1 with gil:
        require(n_draws <= INT32_MAX, "too many draws for mini-batches")
        self.arena = Arena()
        self.order, self.capacity = self.arena.integers(2 * n_draws), 2 * n_draws
        return 0

    cdef const int32_t* next_batch(self, Stream* stream, Py_ssize_t size) noexcept nogil:
        """Choose among the draws not yet visited. Where fewer than `size` are left, a new sweep begins."""
        if self.n_draws - self.n_visited < size:
            self.n_visited = 0
        shuffle_front(stream, self.order + self.n_visited, self.n_draws - self.n_visited, size)
        self.n_visited += size
        return self.order + self.n_visited - size
