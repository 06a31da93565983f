# The order in which mini-batches visit a sample.

cdef struct Order:
    int32_t* rows
    Py_ssize_t n_draws, capacity, n_visited
    Stream stream


@cython.final
cdef class Epochs:
    """A packed row for each draw. A row drawn three times is visited three times, not once with a triple step."""

    cdef Arena arena
    cdef Packing rows
    cdef Order* orders  # one for each network

    def __cinit__(self, Packing rows not None):
        self.arena, self.rows = Arena(), rows
        self.orders = <Order*>self.arena.take(rows.n_lanes, sizeof(Order))

    cdef int begin(self, int lane, uint64_t seed, uint32_t number) except -1 nogil:
        cdef Order* order = self.orders + lane
        cdef Py_ssize_t n_lanes = self.rows.n_lanes, n_draws = 0, r, _copy
        for r in range(self.rows.n_rows // n_lanes):
            n_draws += self.rows.draws[r * n_lanes + lane]
        if n_draws > order.capacity:
            self.grow(order, n_draws)
        order.n_draws = order.n_visited = 0
        for r in range(self.rows.n_rows // n_lanes):
            for _copy in range(self.rows.draws[r * n_lanes + lane]):
                order.rows[order.n_draws] = <int32_t>(r * n_lanes + lane)
                order.n_draws += 1
        open_stream(&order.stream, seed, ORDER, number)
        return 0

    cdef int grow(self, Order* order, Py_ssize_t n_draws) except -1 with gil:
        require(n_draws <= INT32_MAX, "too many draws for mini-batches")
        order.rows, order.capacity = self.arena.integers(2 * n_draws), 2 * n_draws
        return 0

    cdef inline Py_ssize_t n_draws(self, int lane) noexcept nogil:
        return self.orders[lane].n_draws

    cdef inline const int32_t* next_batch(self, int lane, Py_ssize_t size) noexcept nogil:
        """Choose among the draws not yet visited. Where fewer than `size` are left, a new epoch begins."""
        cdef Order* order = self.orders + lane
        if order.n_draws - order.n_visited < size:
            order.n_visited = 0
        shuffle_front(&order.stream, order.rows + order.n_visited, order.n_draws - order.n_visited, size)
        order.n_visited += size
        return order.rows + order.n_visited - size
