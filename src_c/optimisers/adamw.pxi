# AdamW (Loshchilov and Hutter 2019) on mini-batches, with a gain for each column and averaged weights.
#
# No setting depends on the number of steps, so a longer run passes through every shorter one.

cdef enum:
    WARM_UP_STEPS = 20
    # The weights are averaged after so many steps, and one more for each so many levels of categories.
    LEAST_PERIOD = 4
    LEVELS_PER_STEP = 256

cdef float BETA_1 = 0.9, BETA_2 = 0.99, LEAST_SQUARE = 1e-16
# The standard deviations of the first layer's weighted sums and of its biases, at the start.
cdef double FIRST_SPREAD = 0.7, BIAS_SPREAD = 0.5
# Gains decay towards 0, which turns off the columns that no longer lower the loss.
cdef double GAIN_DECAY = 0.3

# How a saved run begins. Its weights, averages, means and squares follow.
cdef struct SavedDescent:
    int n_steps
    double fading_1, fading_2, loss
    Stream noise


@cython.final
cdef class Descent:
    """One run of AdamW, which can be read and then carried on. `columns` (n_cells,) says whose gain each cell has.

    Its arrays are in the order of mini_batch.pxi, with the gains last. A level's weights are those of a dummy that
    is not centred, and have no momentum, so that a step touches only the levels in its batch.
    """

    cdef Arena arena
    cdef Problem problem
    cdef Sample sample
    cdef BatchNetwork passes
    cdef Epochs epochs
    cdef const int32_t[::1] columns
    cdef Py_ssize_t batch_size, n_vectors, gains, period
    cdef float learning_rate, dropout, gain_rate, ramp_rate
    cdef vec* weights
    cdef vec* averages
    cdef vec* means  # of the gradient, and `squares` of its square
    cdef vec* squares
    cdef vec* gradient
    cdef vec* mask
    cdef vec* signs  # NULL if no weight is bound
    cdef vec* scratch
    cdef vec* dense  # the first layer's dense weights, times their gains
    cdef vec* tile  # the outputs, deltas, targets and row weights that the objective sees
    cdef int32_t* touched  # the last step that had each entry of the tables
    cdef int32_t* levels  # those of one category that are in the batch

    # What is being trained, by which a later call knows that it can carry on.
    cdef uint64_t seed, packing
    cdef uint32_t number
    cdef vec* given_mask
    cdef bint masked, resumable
    cdef Stream noise
    cdef int n_steps
    cdef double fading_1, fading_2, loss
    cdef float rate, correction  # of this step
    cdef const int64_t[::1] saved_numbers
    cdef uint8_t[:, ::1] saved

    def __cinit__(
        self, Problem problem not None, const int32_t[::1] columns not None, float learning_rate,
        Py_ssize_t batch_size, float dropout, float gain_rate, float ramp_rate,
    ):
        cdef Py_ssize_t i, n_levels = 0
        problem.require_one_lane()
        require(batch_size > 0 and 0 <= dropout < 1, "batch_size or dropout is out of range")
        require(not problem.objective.needs_all_rows, "this objective needs the full batch")
        require_size("columns", columns.shape[0], problem.network.n_cells)
        require_indices("columns", columns, columns.shape[0])
        self.arena, self.problem, self.sample, self.columns = Arena(), problem, problem.sample, columns
        self.learning_rate, self.dropout, self.gain_rate, self.ramp_rate = learning_rate, dropout, gain_rate, ramp_rate
        self.batch_size = batch_size
        self.passes, self.epochs = BatchNetwork(problem.network, self.batch_size), Epochs(self.sample)
        self.gains = self.passes.n_vectors
        self.n_vectors = self.gains + ceil_div(columns.shape[0], LANES)
        self.weights, self.averages = self.arena.vectors(self.n_vectors), self.arena.vectors(self.n_vectors)
        self.means, self.squares = self.arena.vectors(self.n_vectors), self.arena.vectors(self.n_vectors)
        self.gradient, self.mask = self.arena.vectors(self.n_vectors), self.arena.vectors(self.n_vectors)
        self.scratch, self.given_mask = self.arena.vectors(self.n_vectors), self.arena.vectors(problem.n_vectors)
        self.dense = self.arena.vectors(self.passes.n_dense * self.passes.layers.width)
        self.tile = self.arena.vectors((2 * problem.network.n_outputs + 2) * TILE)
        self.touched = self.arena.integers(self.sample.inputs.n_entries if self.n_lookups() else 0)
        self.levels = self.arena.integers(batch_size)
        for i in range(self.n_lookups()):
            n_levels += 0 if self.lookup(i).is_curve else self.lookup(i).size
        self.period = LEAST_PERIOD + n_levels // LEVELS_PER_STEP
        if problem.signs:
            self.signs = self.arena.vectors(self.n_vectors)
            self.passes.unpack(<float*>problem.signs, self.signs)
            # A negative gain would turn all its column's weights round.
            for i in range(self.gains, self.n_vectors):
                self.signs[i] = splat(1)

    @property
    def state_size(self):
        return sizeof(SavedDescent) + 4 * self.n_vectors * sizeof(vec)

    def save_in(self, const int64_t[::1] numbers not None, uint8_t[:, ::1] states not None):
        """Keep each of these resamples' runs in its row of `states`, and resume any that is there. Zeros are none."""
        require_shape("states", states.shape, numbers.shape[0], self.state_size)
        self.saved_numbers, self.saved = numbers, states

    cdef uint8_t* saved_state(self) noexcept nogil:
        cdef Py_ssize_t b
        for b in range(self.saved.shape[0] if self.resumable and self.saved is not None else 0):
            if self.saved_numbers[b] == self.number:
                return &self.saved[b, 0]
        return NULL

    cdef void save(self) noexcept nogil:
        cdef SavedDescent head
        cdef vec* arrays[4]
        cdef uint8_t* state = self.saved_state()
        cdef size_t size = self.n_vectors * sizeof(vec), i
        if state:
            head.n_steps, head.fading_1, head.fading_2 = self.n_steps, self.fading_1, self.fading_2
            head.loss, head.noise = self.loss, self.noise
            arrays[:] = [self.weights, self.averages, self.means, self.squares]
            memcpy(state, &head, sizeof(head))
            for i in range(4):
                memcpy(state + sizeof(head) + i * size, arrays[i], size)

    cdef void resume(self, int most_steps) noexcept nogil:
        """After `begin`, go to where any saved run of at most so many steps ended."""
        cdef SavedDescent head
        cdef vec* arrays[4]
        cdef const uint8_t* state = self.saved_state()
        cdef Py_ssize_t size = self.n_vectors * sizeof(vec), i
        if not state:
            return
        memcpy(&head, state, sizeof(head))
        if not 0 < head.n_steps <= most_steps:
            return
        self.n_steps, self.fading_1, self.fading_2 = head.n_steps, head.fading_1, head.fading_2
        self.loss, self.noise = head.loss, head.noise
        arrays[:] = [self.weights, self.averages, self.means, self.squares]
        for i in range(4):
            memcpy(arrays[i], state + sizeof(head) + i * size, size)
        for i in range(self.n_lookups()):
            self.tabulate(i)
        # Drawing the batches again costs little, and their order would take more room than all the rest.
        for i in range(self.n_steps):
            self.epochs.next_batch(0, min(self.batch_size, self.epochs.n_draws(0)))

    cdef inline Py_ssize_t n_lookups(self) noexcept nogil:
        return self.passes.n_cells - self.passes.n_dense

    cdef inline const Lookup* lookup(self, Py_ssize_t i) noexcept nogil:
        return self.sample.inputs.lookups + i

    cdef inline float* gain(self, const vec* array, Py_ssize_t cell) noexcept nogil:
        return <float*>(array + self.gains) + self.columns[cell]

    cdef bint is_at(self, uint64_t seed, uint32_t number, int most_steps) noexcept nogil:
        """Whether a run from a random start, with the problem as it is now, would pass through this state."""
        return (
            self.resumable and self.seed == seed and self.number == number and self.n_steps <= most_steps
            and self.packing == self.sample.packing
            and not memcmp(self.given_mask, self.problem.mask, self.problem.n_vectors * sizeof(vec))
        )

    cdef int begin(self, const float* start, uint64_t seed, uint32_t number) except -1 nogil:
        """`start` is NULL for random weights."""
        cdef size_t size = self.n_vectors * sizeof(vec)
        cdef Py_ssize_t i
        self.seed, self.number, self.packing, self.resumable = seed, number, self.sample.packing, False
        self.n_steps, self.fading_1, self.fading_2, self.loss, self.masked = 0, 1, 1, 0, False
        memcpy(self.given_mask, self.problem.mask, self.problem.n_vectors * sizeof(vec))
        for i in range(self.problem.network.n_weights):
            self.masked |= (<float*>self.given_mask)[i] == 0
        if self.masked:
            self.passes.unpack(<float*>self.given_mask, self.mask)
        memset(self.weights, 0, size)
        if start:
            self.passes.unpack(start, self.weights)
            self.center_levels(self.weights, -1)
        else:
            self.randomise()
        for i in range(self.passes.n_cells):
            self.gain(self.weights, i)[0] = 1
        memcpy(self.averages, self.weights, size)
        memset(self.means, 0, size)
        memset(self.squares, 0, size)
        if self.n_lookups():
            self.passes.lookups.set_transform(self.sample.center, self.sample.scale)
        for i in range(self.n_lookups()):
            self.tabulate(i)
            memset(self.touched + self.lookup(i).first_entry, 0, (self.lookup(i).size + 1) * sizeof(int32_t))
        open_stream(&self.noise, seed, NOISE, number)
        self.passes.set_dropout(self.dropout, &self.noise)
        self.epochs.begin(0, seed, number)
        self.resumable = start == NULL
        return 0

    cdef void randomise(self) noexcept nogil:
        """Uniform weights, after He et al. (2015). Ramps and the last layer start at 0."""
        cdef BatchLayer* layer = self.passes.layers
        cdef Py_ssize_t i, k
        cdef Stream stream
        cdef double variance = FIRST_SPREAD * FIRST_SPREAD / self.passes.n_cells
        open_stream(&stream, self.seed, START, self.number)
        while layer != self.passes.last:
            if layer == self.passes.layers:
                for k in range(self.passes.n_dense):
                    self.randomise_row(&stream, layer, k, variance)
                for i in range(self.n_lookups()):
                    for k in range(0 if self.lookup(i).is_curve else self.lookup(i).size):
                        self.randomise_row(&stream, layer, self.lookup(i).first_input + k, variance)
                self.randomise_row(&stream, layer, layer.n_inputs, BIAS_SPREAD * BIAS_SPREAD)
            else:
                for k in range(layer.n_inputs):
                    self.randomise_row(&stream, layer, k, 2.0 / layer.n_inputs)
            layer += 1
        self.problem.start_biases(0, <float*>(self.weights + layer.biases), 1)
        for i in range(self.gains if self.masked else 0):
            self.weights[i] = self.weights[i] * self.mask[i]
        if self.signs:
            take_signs(self.weights, self.signs, self.gains)

    cdef void randomise_row(self, Stream* stream, BatchLayer* layer, Py_ssize_t row, double variance) noexcept nogil:
        cdef Py_ssize_t unit
        for unit in range(layer.n_units):
            (<float*>(self.weights + layer.start + row * layer.width))[unit] = (
                <float>sqrt(3 * variance) * next_signed(stream)
            )

    cdef void center_levels(self, vec* weights, float sign) noexcept nogil:
        """Change the first biases for dummies that are centred, or with a `sign` of -1 for those that are not."""
        cdef Py_ssize_t width = self.passes.layers.width, i, k
        cdef vec* biases = weights + self.passes.layers.biases
        cdef const Lookup* lookup
        for i in range(self.n_lookups()):
            lookup = self.lookup(i)
            for k in range(lookup.first_input, lookup.first_input + (0 if lookup.is_curve else lookup.size)):
                add_scaled(biases, biases, sign * <float>self.sample.center[k], weights + k * width, width)

    cdef void tabulate(self, Py_ssize_t i) noexcept nogil:
        cdef const Lookup* lookup = self.lookup(i)
        cdef Py_ssize_t width = self.passes.layers.width
        cdef const vec* weights = self.weights + lookup.first_input * width
        if lookup.is_curve:
            self.passes.lookups.tabulate(i, weights)
        else:
            memcpy(self.passes.lookups.table + lookup.first_entry * width, weights, lookup.size * width * sizeof(vec))

    cdef void step(self) noexcept nogil:
        cdef Py_ssize_t width = self.passes.layers.width, n_dense = self.passes.n_dense, i
        cdef const int32_t* rows
        self.passes.n_rows = min(self.batch_size, self.epochs.n_draws(0))
        rows = self.epochs.next_batch(0, self.passes.n_rows)
        for i in range(self.passes.n_rows):
            self.sample.read_row(rows[i], self.passes.cells + i * self.passes.n_cells)
        for i in range(n_dense):
            set_scaled(self.dense + i * width, self.gain(self.weights, i)[0], self.weights + i * width, width)
        for i in range(self.n_lookups()):
            self.passes.lookups.gains[i] = self.gain(self.weights, n_dense + i)[0]
        self.passes.forward(self.weights, self.dense, &self.noise)
        self.n_steps += 1
        self.loss += (self.batch_loss(rows) - self.loss) * share_since(self.n_steps - 1, self.n_steps)
        self.passes.backward(self.weights, self.gradient)
        self.update()
        if self.n_steps % self.period == 0:
            self.end_period()

    cdef double batch_loss(self, const int32_t* rows) noexcept nogil:
        """Return the objective and set the last deltas. A batch's expected gradient is that of the whole sample."""
        cdef BatchLayer* last = self.passes.last
        cdef Py_ssize_t pitch = last.width * LANES, start = 0, n_rows, r
        cdef vec* deltas = self.tile + last.n_units * TILE
        cdef vec* targets = deltas + last.n_units * TILE
        cdef vec* weights = targets + TILE
        cdef float factor = <float>self.epochs.n_draws(0) / self.passes.n_rows
        cdef double loss = 0
        while start < self.passes.n_rows:
            n_rows = min(self.passes.n_rows - start, <Py_ssize_t>TILE_ROWS)
            for r in range(2 * last.n_units + 2):
                self.tile[r * TILE + tile_vectors(n_rows) - 1] = splat(0)  # the padding
            transpose(<float*>last.values + start * pitch, pitch, n_rows, last.n_units, <float*>self.tile, TILE_ROWS)
            for r in range(n_rows):
                (<float*>targets)[r] = (<float*>self.sample.targets)[rows[start + r]]
                (<float*>weights)[r] = self.sample.weight_of_draw(rows[start + r], factor)
            loss += lane_sum(self.problem.objective.tile(self.tile, targets, weights, deltas, tile_vectors(n_rows)))
            transpose(<float*>deltas, TILE_ROWS, last.n_units, n_rows, <float*>last.deltas + start * pitch, pitch)
            start += n_rows
        return loss

    cdef void update(self) noexcept nogil:
        cdef BatchLayer* layer = self.passes.layers
        cdef Py_ssize_t i, size, n_spread = 0
        cdef int depth
        self.fading_1, self.fading_2 = self.fading_1 * BETA_1, self.fading_2 * BETA_2
        self.rate = self.learning_rate * min(<float>self.n_steps / WARM_UP_STEPS, <float>1)
        self.correction = <float>(sqrt(1 - self.fading_2) / (1 - self.fading_1))
        memset(self.gradient + self.gains, 0, (self.n_vectors - self.gains) * sizeof(vec))
        for i in range(self.passes.n_dense):
            self.move_gained(i, i * layer.width, layer.width, self.gradient + i * layer.width, 1)
        for i in range(self.n_lookups()):
            # A group at a time, so that its gradient is used while it is in the cache.
            if i == n_spread:
                n_spread = self.passes.lookups.spread(i, layer.deltas)
            self.update_lookup(i)
        for depth in range(self.problem.network.n_layers):
            layer = self.passes.layers + depth
            if depth:
                size = layer.biases - layer.start
                self.apply_mask(layer.start, size, self.gradient + layer.start)
                self.move(layer.start, size, self.gradient + layer.start, 1, 1, self.problem.decay)
            self.move(layer.biases, layer.width, self.gradient + layer.biases, 1, 1, 0)
        self.move(self.gains, self.n_vectors - self.gains, self.gradient + self.gains, 1, self.gain_rate, GAIN_DECAY)

    cdef void update_lookup(self, Py_ssize_t i) noexcept nogil:
        cdef const Lookup* lookup = self.lookup(i)
        cdef Py_ssize_t width = self.passes.layers.width, cell = self.passes.n_dense + i, n_levels = 0, r, level
        cdef Matrix cells = self.passes.looked_up()
        cdef int32_t* touched = self.touched + lookup.first_entry
        cdef int32_t step = self.n_steps
        if lookup.is_curve:
            self.passes.lookups.take_gradient(i, self.scratch)
            self.move_gained(cell, lookup.first_input * width, lookup.size * width, self.scratch, self.ramp_rate)
            self.tabulate(i)
            return
        # With no branch here: whether a row is the first of its level cannot be predicted.
        for r in range(cells.n_units):
            level = self.levels[n_levels] = <int32_t>cells.values[r * cells.unit_step + i]
            n_levels += touched[level] != step
            touched[level] = step
        for r in range(n_levels):
            level = self.levels[r]
            if level < lookup.size:
                self.move_level(cell, (lookup.first_input + level) * width, (lookup.first_entry + level) * width)

    cdef inline void apply_mask(self, Py_ssize_t start, Py_ssize_t n_vectors, vec* gradient) noexcept nogil:
        cdef Py_ssize_t v
        for v in range(n_vectors if self.masked else 0):
            gradient[v] = gradient[v] * self.mask[start + v]

    cdef inline void move_gained(
        self, Py_ssize_t cell, Py_ssize_t start, Py_ssize_t n_vectors, vec* gradient, float pace
    ) noexcept nogil:
        """`gradient` is by the weights times their gain."""
        self.apply_mask(start, n_vectors, gradient)
        self.gain(self.gradient, cell)[0] += self.move(
            start, n_vectors, gradient, self.gain(self.weights, cell)[0], pace, self.problem.decay
        )

    cdef float move(
        self, Py_ssize_t start, Py_ssize_t n_vectors, const vec* gradient, float gain, float pace, double decay
    ) noexcept nogil:
        """One step of some weights, at `pace` times the rate. Returns the gradient by their `gain`.

        This form of the decay is stable at any strength.
        """
        cdef vec kept = splat(<float>(1 / (1 + pace * self.rate * decay)))
        cdef vec rate = splat(pace * self.rate * self.correction)
        cdef vec* weights = self.weights + start
        cdef vec* means = self.means + start
        cdef vec* squares = self.squares + start
        cdef vec beta_1 = splat(BETA_1), beta_2 = splat(BETA_2), least = splat(LEAST_SQUARE)
        cdef vec share_1 = splat((1 - BETA_1) * gain), share_2 = splat((1 - BETA_2) * gain * gain)
        cdef vec slope, weight, mean, square, by_gain = splat(0)
        cdef Py_ssize_t v
        for v in range(n_vectors):
            slope, weight = gradient[v], weights[v]
            by_gain = by_gain + slope * weight
            mean = beta_1 * means[v] + share_1 * slope
            square = beta_2 * squares[v] + share_2 * slope * slope
            means[v], squares[v] = mean, square
            weights[v] = kept * weight - rate * mean * vec_inverse_root(square + least)
        if self.signs:
            keep_signs(weights, self.signs + start, n_vectors)
        return lane_sum(by_gain)

    cdef void move_level(self, Py_ssize_t cell, Py_ssize_t start, Py_ssize_t entry) noexcept nogil:
        """Its decay, and the fading of its squares, wait for the end of the period."""
        cdef vec* gradient = self.passes.lookups.gradient + entry
        cdef vec rate = splat(self.rate * <float>sqrt(1 - self.fading_2)), slope
        cdef Py_ssize_t width = self.passes.layers.width, v
        self.apply_mask(start, width, gradient)
        self.gain(self.gradient, cell)[0] += <float>dot(gradient, self.weights + start, width)
        for v in range(width):
            slope, gradient[v] = splat(self.gain(self.weights, cell)[0]) * gradient[v], splat(0)
            self.squares[start + v] = self.squares[start + v] + splat(1 - BETA_2) * slope * slope
            self.weights[start + v] = self.weights[start + v] - rate * slope * vec_inverse_root(
                self.squares[start + v] + splat(LEAST_SQUARE)
            )
            self.passes.lookups.table[entry + v] = self.weights[start + v]

    cdef void end_period(self) noexcept nogil:
        cdef Py_ssize_t width = self.passes.layers.width, i, start, size, v
        cdef double kept = 1, faded = 1
        for i in range(self.period):
            kept, faded = kept / (1 + self.rate * self.problem.decay), faded * BETA_2
        for i in range(self.n_lookups()):
            if not self.lookup(i).is_curve:
                start, size = self.lookup(i).first_input * width, self.lookup(i).size * width
                set_scaled(self.weights + start, <float>kept, self.weights + start, size)
                set_scaled(self.squares + start, <float>faded, self.squares + start, size)
                self.tabulate(i)
        self.average(self.n_steps - self.period, self.averages)
        # What a dead unit leaves would fade into subnormal numbers, on which some processors are very slow.
        for v in range(self.n_vectors if self.n_steps % (16 * self.period) == 0 else 0):
            self.means[v], self.squares[v] = without_subnormals(self.means[v]), without_subnormals(self.squares[v])
            self.weights[v] = without_subnormals(self.weights[v])
            self.averages[v] = without_subnormals(self.averages[v])

    cdef void average(self, int since, vec* out) noexcept nogil:
        cdef vec share = splat(<float>share_since(since, self.n_steps))
        cdef Py_ssize_t v
        for v in range(self.n_vectors):
            out[v] = self.averages[v] + share * (self.weights[v] - self.averages[v])

    cdef void read(self, float* out) noexcept nogil:
        """Write the averaged network, with its gains and the centring of its levels folded in."""
        cdef Py_ssize_t width = self.passes.layers.width, n_dense = self.passes.n_dense, cell
        cdef const Lookup* lookup
        cdef vec* block
        self.average(self.n_steps - self.n_steps % self.period, self.scratch)
        for cell in range(self.passes.n_cells):
            lookup = self.lookup(cell - n_dense) if cell >= n_dense else NULL
            block = self.scratch + (lookup.first_input if lookup else cell) * width
            set_scaled(block, self.gain(self.scratch, cell)[0], block, (lookup.size if lookup else 1) * width)
        self.center_levels(self.scratch, 1)
        self.passes.pack(self.scratch, out)


cdef inline double share_since(double then, double now) noexcept nogil:
    """What the steps after `then` count for in an average that moves by 4 / (t + 3) at step t."""
    return 1 - then * (then + 1) * (then + 2) * (then + 3) / (now * (now + 1) * (now + 2) * (now + 3)) if now else 0


cdef inline vec without_subnormals(vec x) noexcept nogil:
    return if_greater(splat(1e-24), vec_abs(x), splat(0), x)


@cython.final
cdef class AdamW(Trainer):
    """Reads `descent` after `max_iter` steps. Trainers that share one need no more steps than the longest."""

    cdef Descent descent

    def __cinit__(self, Problem problem not None, max_iter, tol, must_fit, max_restarts, Descent descent not None):
        require(descent.problem is problem, "the descent has another problem")
        self.descent, self.reads_rows, self.must_fit = descent, True, False

    cdef int attempt(self, int lane, bint warm) except -1 nogil:
        if warm or self.monitor_interval or not self.descent.is_at(self.seed, self.runs.number, self.max_iter):
            self.descent.begin(<float*>self.lane_weights if warm else NULL, self.seed, self.runs.number)
            self.descent.resume(self.max_iter)
        self.runs.status, self.runs.limit = RUNNING, INFINITY
        return 0

    cdef int advance(self) except -1 nogil:
        cdef int status = MAX_ITER
        while self.descent.n_steps < self.max_iter and status == MAX_ITER and isfinite(self.descent.loss):
            poll(&self.problem.sample.stop[0])
            self.descent.step()
            if self.monitor_interval and self.descent.n_steps % self.monitor_interval == 0:
                self.descent.read(<float*>self.weights)
                status = STOPPED_EARLY if self.monitor_stops() else status
        self.descent.save()
        self.descent.read(<float*>self.weights)
        self.runs.status, self.runs.n_iter, self.runs.loss = status, self.descent.n_steps, self.descent.loss
        return 0
