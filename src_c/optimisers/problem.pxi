# The function that a trainer minimises: the mean objective on a sample, plus the weight decay.

cdef enum:
    # Lane sums move to float64 this often, so that a long table loses no digits of its gradient.
    TILES_PER_SUM = 64
    # A packing of more cells than this has to come from memory at each pass.
    CELLS_IN_CACHE = 1 << 19


@cython.final
cdef class Problem:
    """A network and an objective on that objective's sample. The loss is mean + decay / (2 n) |W|^2.

    If `interleaved`, each lane has a network and a resample of its own, and nothing is summed across the lanes.
    """

    cdef Arena arena
    cdef readonly Network network
    cdef readonly Objective objective
    cdef readonly Sample sample
    cdef Packing rows
    cdef public double decay
    cdef readonly int n_lanes
    cdef Py_ssize_t n_vectors
    cdef vec* mask  # 0 for a connection that is absent
    cdef vec* signs  # as `keep_signs` takes them; NULL if no weight is bound
    cdef vec* lane_signs  # the same, of one network
    cdef vec* penalised  # 0 for a bias
    cdef vec* partials  # the gradient so far, a vector per weight; all zero between passes
    cdef double* sums  # the gradient of earlier tiles; all zero between passes
    cdef bint has_sums
    cdef vec* all_outputs
    cdef vec* all_deltas
    # Of each network, at the latest pass.
    cdef double losses[LANES]
    cdef double mean_objectives[LANES]

    def __cinit__(
        self, Network network not None, Objective objective not None, double decay, const float[::1] signs=None,
        bint interleaved=False,
    ):
        cdef Layer* layer
        cdef Py_ssize_t i
        cdef int depth, lane
        self.network, self.objective, self.sample, self.decay = network, objective, objective.sample, decay
        require(network.inputs is self.sample.inputs, "the network and the sample have different inputs")
        require_size("the network's inputs", network.n_inputs, self.sample.n_inputs)
        require_size("the network's outputs", network.n_outputs, objective.n_outputs)
        require(objective.rows is self.sample, "the objective serves an interleaved problem")
        if interleaved:
            require(network.lookups is None and not objective.needs_all_rows, "this problem cannot be interleaved")
            objective.rows = Interleaving(self.sample)
        self.rows, self.n_lanes = objective.rows, objective.rows.n_lanes
        self.n_vectors = ceil_div(network.n_weights * self.n_lanes, LANES)
        self.arena = Arena()
        self.mask = self.arena.vectors(self.n_vectors)
        self.penalised = self.arena.vectors(self.n_vectors)
        self.partials = self.arena.vectors(network.n_vectors * LANES)
        self.sums = self.arena.doubles(network.n_weights * self.n_lanes)
        if signs is not None:
            require_size("signs", signs.shape[0], network.n_weights)
            self.signs, self.lane_signs = self.arena.vectors(self.n_vectors), self.arena.vectors(network.n_vectors)
            memcpy(self.lane_signs, &signs[0], signs.shape[0] * sizeof(float))
            for lane in range(self.n_lanes):
                self.write_lane(lane, &signs[0], self.signs)
        if objective.needs_all_rows:
            self.all_outputs = self.arena.vectors(self.sample.capacity * network.n_outputs * TILE)
            self.all_deltas = self.arena.vectors(self.sample.capacity * network.n_outputs * TILE)
        for depth in range(network.n_layers):
            layer = network.layers + depth
            for i in range(layer.n_units * (layer.n_inputs + 1) * self.n_lanes):
                (<float*>self.mask)[layer.start * self.n_lanes + i] = 1
                (<float*>self.penalised)[layer.start * self.n_lanes + i] = (
                    i // self.n_lanes % (layer.n_inputs + 1) != layer.n_inputs
                )

    cdef int require_one_lane(self) except -1:
        return require(self.rows is self.sample, "this needs a problem that is not interleaved")

    def set_mask(self, const float[::1] mask not None):
        """Hold at 0 every weight whose entry of `mask` (n_weights,) is 0; the others' must be 1."""
        self.require_one_lane()
        require_size("mask", mask.shape[0], self.network.n_weights)
        memcpy(self.mask, &mask[0], mask.shape[0] * sizeof(float))

    def loss(self, const float[::1] weights not None, float[::1] gradient not None):
        """Return the loss at `weights`, and write its `gradient`; both are (n_weights,)."""
        cdef Arena arena = Arena()
        cdef vec* padded = arena.vectors(2 * self.n_vectors)
        require_size("gradient", gradient.shape[0], self.network.n_weights)
        self.take_weights(weights, padded)
        with nogil:
            self.evaluate(padded, padded + self.n_vectors)
        memcpy(&gradient[0], padded + self.n_vectors, gradient.shape[0] * sizeof(float))
        return self.losses[0]

    def outputs(self, const float[:, ::1] population not None, float[:, :, ::1] out not None):
        """Run each of `population` (n, n_weights) on the packed rows; `out` is (n, n_rows, n_outputs)."""
        cdef Py_ssize_t member, tile, start
        self.require_one_lane()
        require_size("population", population.shape[1], self.network.n_weights)
        require_size("out", out.shape[0], population.shape[0])
        require_size("out", out.shape[1], self.sample.n_rows)
        require_size("out", out.shape[2], self.network.n_outputs)
        with nogil:
            # Tiles outermost, so that one tile serves the whole population from the cache.
            for tile in range(self.sample.n_tiles()):
                start = tile * TILE_ROWS
                for member in range(population.shape[0]):
                    if tile:
                        self.load(&population[member, 0])
                    self.forward(&population[member, 0], tile)
                    unpack_outputs(self.network, self.sample.n_rows - start, &out[member, start, 0])

    cdef int take_weights(self, const float[::1] weights, vec* padded) except -1:
        cdef Py_ssize_t i
        self.require_one_lane()
        require_size("weights", weights.shape[0], self.network.n_weights)
        for i in range(weights.shape[0]):
            (<float*>padded)[i] = weights[i] * (<float*>self.mask)[i]
        return 0

    # The trainers reach a network's numbers through these four, and so serve one network and many alike.

    cdef inline void write_lane(self, int lane, const float* values, vec* out) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.network.n_weights):
            (<float*>out)[i * self.n_lanes + lane] = values[i]

    cdef inline void read_lane(self, int lane, const vec* values, float* out) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.network.n_weights):
            out[i] = (<const float*>values)[i * self.n_lanes + lane]

    cdef inline void set_lane(self, int lane, double value, vec* out) noexcept nogil:
        """Set one network's number in a vector of them. A lone network's is in every lane."""
        if self.n_lanes > 1:
            (<float*>out)[lane] = <float>value
        else:
            out[0] = splat(<float>value)

    cdef inline vec dots(self, const vec* a, const vec* b) noexcept nogil:
        return self.by_network(lane_dots(a, b, self.n_vectors))

    cdef inline vec by_network(self, vec sums) noexcept nogil:
        return sums if self.n_lanes > 1 else splat(lane_sum(sums))

    cdef void randomise(self, int lane, Stream* stream, const float* mask, vec* weights) noexcept nogil:
        """`mask` and `weights` are one network's."""
        cdef Layer* last = self.network.last
        self.network.randomise(stream, mask, <float*>weights)
        self.start_biases(lane, <float*>weights + last.start + last.n_inputs, last.n_inputs + 1)
        if self.signs:
            take_signs(weights, self.lane_signs, self.network.n_vectors)

    cdef void start_biases(self, int lane, float* biases, Py_ssize_t step) noexcept nogil:
        """Set the output biases, `step` apart, that give the classes their shares in the sample."""
        cdef const vec* priors = self.rows.priors
        cdef Py_ssize_t n_classes = self.sample.n_classes, k
        if n_classes == 2:
            biases[0] = log_share(in_lane(priors + 1, lane)) - log_share(in_lane(priors, lane))
        for k in range(n_classes if n_classes > 2 else 0):
            biases[k * step] = log_share(in_lane(priors + k, lane))

    cdef inline void project(self, vec chosen, vec* weights) noexcept nogil:
        cdef Py_ssize_t v
        for v in range(self.n_vectors if self.signs else 0):
            weights[v] = if_greater(splat(0), chosen * self.signs[v] * weights[v], splat(0), weights[v])

    cdef void confine(self, vec chosen, const vec* weights, const vec* gradient, vec* direction) noexcept nogil:
        """A bound weight leaves 0 only where both its own gradient and the `direction` lead it inwards."""
        cdef vec held, free
        cdef Py_ssize_t v
        for v in range(self.n_vectors if self.signs else 0):
            held = where(vec_abs(weights[v]), splat(0), chosen * vec_abs(self.signs[v]))
            free = where(vec_abs(gradient[v]), where(self.signs[v] * direction[v], direction[v], splat(0)), splat(0))
            direction[v] = where(held, free, direction[v])

    cdef inline void load(self, const float* weights) noexcept nogil:
        self.network.load(weights, self.sample.center, self.sample.scale)

    cdef inline int forward(self, const float* weights, Py_ssize_t tile) except -1 nogil:
        """A pass begins at the first tile, and keeps its weights to the last."""
        poll(&self.sample.stop[0])
        if tile == 0:
            self.load(weights)
        if self.rows.n_rows * self.rows.n_cells > CELLS_IN_CACHE and tile + 1 < self.rows.n_tiles():
            self.network.expect(self.rows.tile_inputs(tile + 1))
        self.network.forward(weights, self.n_lanes, self.rows.tile_inputs(tile), self.rows.n_vectors(tile))
        return 0

    cdef int evaluate(self, const vec* weights, vec* gradient) except -1 nogil:
        """One pass over the rows: set the `losses`, and write their gradient."""
        cdef Py_ssize_t tile, size = self.network.n_outputs * TILE
        cdef bint needs_all_rows = self.objective.needs_all_rows
        cdef vec losses
        cdef int lane
        memset(self.mean_objectives, 0, sizeof(self.mean_objectives))
        if needs_all_rows:
            self.mean_objectives[0] = self.whole_objective(<float*>weights)
        for tile in range(self.rows.n_tiles()):
            self.forward(<float*>weights, tile)
            if needs_all_rows:
                memcpy(self.network.last.deltas, self.all_deltas + tile * size, size * sizeof(vec))
            else:
                losses = self.by_network(self.tile_objective(tile))
                for lane in range(LANES):
                    self.mean_objectives[lane] += in_lane(&losses, lane)
            self.network.backward(
                <float*>weights, self.n_lanes, self.rows.tile_inputs(tile), self.partials, self.rows.n_vectors(tile)
            )
            if tile % TILES_PER_SUM == TILES_PER_SUM - 1:
                self.add_partials_to_sums()
        self.finish_gradient(weights, gradient)
        return 0

    cdef inline vec tile_objective(self, Py_ssize_t tile) noexcept nogil:
        """After `forward`: return each lane's share of a row-wise objective, and set the output deltas."""
        return self.objective.tile(
            self.network.last.values, self.rows.targets + tile * TILE, self.rows.weights + tile * TILE,
            self.network.last.deltas, self.rows.n_vectors(tile),
        )

    cdef double whole_objective(self, const float* weights) except? -1 nogil:
        """Only the outputs are kept: a second forward pass costs less than storing every hidden unit."""
        cdef Py_ssize_t tile, size = self.network.n_outputs * TILE
        for tile in range(self.sample.n_tiles()):
            self.forward(weights, tile)
            memcpy(self.all_outputs + tile * size, self.network.last.values, size * sizeof(vec))
        memset(self.all_deltas, 0, self.sample.n_tiles() * size * sizeof(vec))
        return self.objective.whole(self.all_outputs, self.all_deltas)

    cdef void add_partials_to_sums(self) noexcept nogil:
        cdef const float* summed = <const float*>self.summed_partials()
        cdef Py_ssize_t i
        for i in range(self.network.n_weights * self.n_lanes):
            self.sums[i] += summed[i]
        clear(self.partials, self.n_vectors)
        self.has_sums = True

    cdef inline vec* summed_partials(self) noexcept nogil:
        """Lay them out as the weights are, in place, with zeros after them. The caller clears them."""
        cdef vec* partials = self.partials
        cdef vec sums
        cdef Py_ssize_t v
        if self.network.lookups is not None:
            self.network.lookups.add_gradient(partials)
        for v in range(self.n_vectors if self.n_lanes == 1 else 0):
            sums = lane_sums(partials + v * LANES)
            clear(partials + v * LANES, LANES)
            partials[v] = sums
        return partials

    cdef void finish_gradient(self, const vec* weights, vec* gradient) noexcept nogil:
        """Turn `partials` into `gradient`, and `mean_objectives` into `losses`, with the decay and the mask.

        A weight that is pressed against its bound cannot move, and so has no gradient.
        """
        cdef vec rates = where(self.rows.totals[0], splat(<float>self.decay) / self.rows.totals[0], splat(0))
        cdef vec shrunk, pressure, squares = splat(0)
        cdef const vec* penalised = self.penalised
        cdef const vec* mask = self.mask
        cdef Py_ssize_t i
        cdef int lane
        cdef vec* summed = self.summed_partials()
        for i in range(self.network.n_weights * self.n_lanes if self.has_sums else 0):
            (<float*>summed)[i] += <float>self.sums[i]
            self.sums[i] = 0
        self.has_sums = False
        for i in range(self.n_vectors):
            shrunk = penalised[i] * weights[i]
            squares = squares + shrunk * shrunk
            gradient[i], summed[i] = mask[i] * (summed[i] + rates * shrunk), splat(0)
        for i in range(self.n_vectors if self.signs else 0):
            pressure = where(vec_abs(weights[i]), splat(0), self.signs[i] * gradient[i])
            gradient[i] = where(pressure, splat(0), gradient[i])
        squares = self.by_network(squares)
        for lane in range(LANES):
            self.losses[lane] = self.mean_objectives[lane] + <double>in_lane(&rates, lane) * in_lane(&squares, lane) / 2

    cdef int fits_sample(self, int lane, const vec* weights) except -1 nogil:
        """Whether every row that has weight gets its own class as the most likely one."""
        cdef const vec* outputs = self.network.last.values
        cdef Py_ssize_t n_outputs = self.network.n_outputs, row = lane, r, k, best
        while row < self.rows.n_rows:
            r = row % TILE_ROWS
            if r == lane:
                self.forward(<float*>weights, row // TILE_ROWS)
            best = n_outputs == 1 and cell(outputs, 1, r, 0)[0] > 0
            for k in range(1, n_outputs):
                if cell(outputs, n_outputs, r, k)[0] > cell(outputs, n_outputs, r, best)[0]:
                    best = k
            if best != (<float*>self.rows.targets)[row] and (<float*>self.rows.weights)[row] > 0:
                return False
            row += self.n_lanes
        return True


cdef inline float log_share(double share) noexcept nogil:
    # The floor gives a class that is absent from the sample a finite bias.
    return scalar_log(<float>max(share, 1e-6))


cdef void unpack_outputs(Network network, Py_ssize_t n_rows, float* out) noexcept nogil:
    """Copy the latest tile's outputs, for at most `n_rows` rows, to `out` (n_rows, n_outputs)."""
    cdef const float* values = <float*>network.last.values
    cdef Py_ssize_t n_outputs = network.n_outputs, r, k
    for k in range(n_outputs):
        for r in range(min(n_rows, <Py_ssize_t>TILE_ROWS)):
            out[r * n_outputs + k] = values[k * TILE_ROWS + r]
