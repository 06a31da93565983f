# Back-propagation with momentum, on the full batch or on mini-batches.

@cython.final
cdef class Backprop(Trainer):
    """velocity = momentum * velocity - learning_rate * gradient, then weights += velocity.

    An iteration is one epoch, or pass through the draws, `batch_size` at a time, or all at once if that is 0.
    """

    cdef float learning_rate, momentum
    cdef Py_ssize_t batch_size
    cdef vec* velocity
    # For mini-batches: each lane's draws, and one tile gathered from them.
    cdef Epochs epochs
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
        self.epochs = Epochs(problem.rows)
        self.inputs = self.arena.vectors(problem.sample.n_cells * TILE)
        self.targets = self.arena.vectors(TILE)
        self.row_weights = self.arena.vectors(TILE)

    cdef int attempt(self, int lane, bint warm) except -1 nogil:
        Trainer.attempt(self, lane, warm)
        memset(self.lane_weights, 0, self.problem.network.n_vectors * sizeof(vec))
        self.problem.write_lane(lane, <float*>self.lane_weights, self.velocity)
        return self.epochs.begin(lane, self.seed, self.runs[lane].number) if self.batch_size else 0

    cdef int advance(self) except -1 nogil:
        cdef vec moving = splat(0)
        cdef bint reads_loss = self.tol > 0 or self.must_fit or self.monitor_interval
        cdef const Run* run
        cdef int lane
        for lane in range(self.n_lanes):
            run = self.runs + lane
            reads_loss |= run.is_active and (run.is_fresh or run.n_iter + 1 == self.max_iter)
            self.problem.set_lane(lane, self.is_moving(lane), &moving)
        if self.batch_size:
            self.run_epoch()
        else:
            self.step(moving)
        # Between the first pass and the last, it may matter only whether the loss is finite.
        self.problem.objective.gradient_only = not reads_loss
        try:
            self.problem.evaluate(self.weights, self.gradient)
        finally:
            self.problem.objective.gradient_only = False
        for lane in range(self.n_lanes):
            if self.runs[lane].is_active:
                self.record(lane, self.problem.losses[lane])
        return 0

    cdef void step(self, vec chosen) noexcept nogil:
        cdef vec momentum = splat(self.momentum), learning_rate = splat(self.learning_rate), move
        cdef vec* velocity = self.velocity
        cdef vec* weights = self.weights
        cdef const vec* gradient = self.gradient
        cdef Py_ssize_t v
        for v in range(self.n_vectors):
            move = momentum * velocity[v] - learning_rate * gradient[v]
            velocity[v], weights[v] = where(chosen, move, velocity[v]), where(chosen, weights[v] + move, weights[v])
        self.problem.project(chosen, weights)

    cdef int run_epoch(self) except -1 nogil:
        """A lane with fewer draws than the others waits for them at the end."""
        cdef Py_ssize_t sizes[LANES]
        cdef const int32_t* batches[LANES]
        cdef Py_ssize_t done = 0, largest
        cdef vec moving = splat(0)
        cdef int lane
        while True:
            largest = 0
            for lane in range(self.n_lanes):
                sizes[lane] = min(self.batch_size, self.epochs.n_draws(lane) - done) if self.is_moving(lane) else 0
                if sizes[lane] > 0:
                    batches[lane], largest = self.epochs.next_batch(lane, sizes[lane]), max(largest, sizes[lane])
                self.problem.set_lane(lane, sizes[lane] > 0, &moving)
            if largest == 0:
                return 0
            self.take_gradient(batches, sizes, largest)
            self.step(moving)
            done += largest

    cdef int take_gradient(self, const int32_t** batches, const Py_ssize_t* sizes, Py_ssize_t largest) except -1 nogil:
        cdef Layer* last = self.problem.network.last
        cdef const float* weights = <float*>self.weights
        cdef Py_ssize_t first = 0, n_rows, i
        cdef int lane, n_vectors
        self.problem.load(weights)
        while first < largest:
            poll(&self.problem.sample.stop[0])
            n_rows = min(largest - first, TILE_ROWS // self.n_lanes)
            n_vectors = tile_vectors(n_rows * self.n_lanes)
            clear(self.targets, n_vectors)
            clear(self.row_weights, n_vectors)
            for i in range(self.problem.rows.n_cells):
                clear(self.inputs + i * TILE, n_vectors)
            for lane in range(self.n_lanes):
                if sizes[lane] > first:
                    self.gather(lane, batches[lane] + first, min(sizes[lane] - first, n_rows), sizes[lane])
            self.problem.network.forward(weights, self.n_lanes, self.inputs, n_vectors)
            self.problem.objective.tile(last.values, self.targets, self.row_weights, last.deltas, n_vectors)
            self.problem.network.backward(weights, self.n_lanes, self.inputs, self.problem.partials, n_vectors)
            first += n_rows
        self.problem.finish_gradient(self.weights, self.gradient)
        return 0

    cdef inline void gather(self, int lane, const int32_t* rows, Py_ssize_t n_rows, Py_ssize_t size) noexcept nogil:
        """The weights are scaled so that a batch of this `size` has the whole sample's gradient on average."""
        cdef Py_ssize_t n_cells = self.problem.rows.n_cells, r, i, at
        cdef float factor = <float>self.epochs.n_draws(lane) / size
        cdef float* inputs = <float*>self.inputs
        cdef const float* source
        for r in range(n_rows):
            source, at = cell(self.problem.rows.tiles, n_cells, rows[r], 0), r * self.n_lanes + lane
            for i in range(n_cells):
                inputs[i * TILE_ROWS + at] = source[i * TILE_ROWS]
            (<float*>self.targets)[at] = (<float*>self.problem.rows.targets)[rows[r]]
            (<float*>self.row_weights)[at] = self.problem.rows.weight_of_draw(rows[r], factor)
