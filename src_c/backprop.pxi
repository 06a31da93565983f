# Back-propagation with momentum, on the full batch or on mini-batches.

cdef class Backprop(Trainer):
    """velocity = momentum * velocity - learning_rate * gradient, then weights += velocity.

    An iteration is one sweep through the draws, `batch_size` at a time, or all at once if that is 0.
    """

    cdef float learning_rate, momentum
    cdef Py_ssize_t batch_size
    cdef vec* velocity
    # For mini-batches: the draws, and one tile gathered from them.
    cdef Sweep sweep
    cdef vec* inputs
    cdef vec* targets
    cdef vec* row_weights

    def __cinit__(
        self, Problem problem not None, max_iter, tol, must_fit, max_restarts,
        float learning_rate, float momentum, Py_ssize_t batch_size,
    ):
        require(batch_size >= 0, "batch_size must not be negative")
        require(not (batch_size and problem.objective.needs_all_rows), "this objective needs the full batch")
        self.learning_rate, self.momentum, self.batch_size = learning_rate, momentum, batch_size
        self.velocity = self.arena.vectors(self.n_vectors)
        self.sweep = Sweep()
        self.inputs = self.arena.vectors(problem.sample.n_cells * TILE)
        self.targets = self.arena.vectors(TILE)
        self.row_weights = self.arena.vectors(TILE)

    cdef int descend(self) except -1 nogil:
        cdef Stream stream
        cdef int status = RUNNING
        memset(self.velocity, 0, self.n_vectors * sizeof(vec))
        open_stream(&stream, self.seed, ORDER, self.number)
        if self.batch_size:
            self.sweep.list_draws(self.problem.sample)
        while status == RUNNING:
            if self.batch_size:
                self.run_sweep(&stream)
            else:
                self.step()
            status = self.finish_iteration(self.problem.evaluate(self.weights, self.gradient))
        return status

    cdef void step(self) noexcept nogil:
        cdef float momentum = self.momentum, learning_rate = self.learning_rate
        cdef Py_ssize_t v
        for v in range(self.n_vectors):
            self.velocity[v] = momentum * self.velocity[v] - learning_rate * self.gradient[v]
            self.weights[v] = self.weights[v] + self.velocity[v]
        self.problem.project(self.weights)

    cdef int run_sweep(self, Stream* stream) except -1 nogil:
        cdef Py_ssize_t start = 0, stop, size, n_rows, n_draws = self.sweep.n_draws
        cdef const int32_t* order = self.sweep.next_batch(stream, n_draws)
        while start < n_draws:
            size = min(self.batch_size, n_draws - start)
            stop = start + size
            self.problem.load(<float*>self.weights)
            while start < stop:
                poll(&self.problem.sample.stop[0])
                n_rows = min(stop - start, <Py_ssize_t>TILE_ROWS)
                self.gather(order + start, n_rows, <float>n_draws / size)
                self.add_gradient(tile_vectors(n_rows))
                start += n_rows
            self.problem.finish_gradient(self.weights, self.gradient)
            self.step()
        return 0

    cdef void gather(self, const int32_t* rows, Py_ssize_t n_rows, float factor) noexcept nogil:
        """`factor` scales the weights so that a batch's expected gradient is that of the whole sample."""
        cdef Py_ssize_t n_cells = self.problem.sample.n_cells, r, i
        cdef const float* source
        memset(self.row_weights, 0, TILE * sizeof(vec))
        for r in range(n_rows):
            source = cell(self.problem.sample.tiles, n_cells, rows[r], 0)
            for i in range(n_cells):
                (<float*>self.inputs)[i * TILE_ROWS + r] = source[i * TILE_ROWS]
            (<float*>self.targets)[r] = (<float*>self.problem.sample.targets)[rows[r]]
            (<float*>self.row_weights)[r] = self.problem.sample.weight_of_draw(rows[r], factor)

    cdef void add_gradient(self, int n_vectors) noexcept nogil:
        cdef Layer* last = self.problem.network.last
        self.problem.network.forward(<float*>self.weights, self.inputs, n_vectors)
        self.problem.objective.tile(last.values, self.targets, self.row_weights, last.deltas, n_vectors)
        self.problem.network.backward(<float*>self.weights, self.inputs, self.problem.lanes, n_vectors)
