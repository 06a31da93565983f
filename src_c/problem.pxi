# The function that a trainer minimises: the mean objective on a sample, plus the weight decay.

cdef enum:
    # Lane sums move to float64 this often, so that a long table loses no digits of its gradient.
    TILES_PER_SUM = 64


@cython.final
cdef class Problem:
    """A network and an objective on that objective's sample. The loss is mean + decay / (2 n) |W|^2."""

    cdef Arena arena
    cdef readonly Network network
    cdef readonly Objective objective
    cdef readonly Sample sample
    cdef public double decay
    cdef Py_ssize_t n_vectors
    cdef vec* mask  # 0 for a connection that is absent
    cdef vec* signs  # as `keep_signs` takes them; NULL if no weight is bound
    cdef vec* penalised  # 0 for a bias
    cdef vec* lanes  # the gradient so far, a vector per weight; all zero between passes
    cdef double* sums  # the gradient of earlier tiles; all zero between passes
    cdef vec* all_outputs
    cdef vec* all_deltas
    cdef double mean_objective  # of the latest pass

    def __cinit__(
        self, Network network not None, Objective objective not None, double decay, const float[::1] signs=None
    ):
        cdef Layer* layer
        cdef Py_ssize_t i
        cdef int depth
        self.network, self.objective, self.sample, self.decay = network, objective, objective.sample, decay
        require(network.inputs is self.sample.inputs, "the network and the sample have different inputs")
        require_size("the network's inputs", network.n_inputs, self.sample.n_inputs)
        require_size("the network's outputs", network.n_outputs, objective.n_outputs)
        self.n_vectors = network.n_vectors
        self.arena = Arena()
        self.mask = self.arena.vectors(self.n_vectors)
        self.penalised = self.arena.vectors(self.n_vectors)
        self.lanes = self.arena.vectors(network.n_weights)
        self.sums = self.arena.doubles(network.n_weights)
        if signs is not None:
            require_size("signs", signs.shape[0], network.n_weights)
            self.signs = self.arena.vectors(self.n_vectors)
            memcpy(self.signs, &signs[0], signs.shape[0] * sizeof(float))
        if objective.needs_all_rows:
            self.all_outputs = self.arena.vectors(self.sample.capacity * network.n_outputs * TILE)
            self.all_deltas = self.arena.vectors(self.sample.capacity * network.n_outputs * TILE)
        for depth in range(network.n_layers):
            layer = network.layers + depth
            for i in range(layer.n_units * (layer.n_inputs + 1)):
                (<float*>self.mask)[layer.start + i] = 1
                (<float*>self.penalised)[layer.start + i] = i % (layer.n_inputs + 1) != layer.n_inputs

    def set_mask(self, const float[::1] mask not None):
        """Hold at 0 every weight whose entry of `mask` (n_weights,) is 0; the others' must be 1."""
        require_size("mask", mask.shape[0], self.network.n_weights)
        memcpy(self.mask, &mask[0], mask.shape[0] * sizeof(float))

    def loss(self, const float[::1] weights not None, float[::1] gradient not None):
        """Return the loss at `weights`, and write its `gradient`; both are (n_weights,)."""
        cdef Arena arena = Arena()
        cdef vec* padded = arena.vectors(2 * self.n_vectors)
        cdef double loss
        require_size("gradient", gradient.shape[0], self.network.n_weights)
        self.take_weights(weights, padded)
        with nogil:
            loss = self.evaluate(padded, padded + self.n_vectors)
        memcpy(&gradient[0], padded + self.n_vectors, gradient.shape[0] * sizeof(float))
        return loss

    def outputs(self, const float[:, ::1] population not None, float[:, :, ::1] out not None):
        """Run each of `population` (n, n_weights) on the packed rows; `out` is (n, n_rows, n_outputs)."""
        cdef Py_ssize_t member, tile, start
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
        require_size("weights", weights.shape[0], self.network.n_weights)
        for i in range(weights.shape[0]):
            (<float*>padded)[i] = weights[i] * (<float*>self.mask)[i]
        return 0

    cdef void randomise(self, Stream* stream, vec* weights) noexcept nogil:
        cdef Layer* last = self.network.last
        self.network.randomise(stream, <float*>self.mask, <float*>weights)
        start_biases(self.sample, <float*>weights + last.start + last.n_inputs, last.n_inputs + 1)
        if self.signs:
            take_signs(weights, self.signs, self.n_vectors)

    cdef inline void project(self, vec* weights) noexcept nogil:
        if self.signs:
            keep_signs(weights, self.signs, self.n_vectors)

    cdef void confine(self, const vec* weights, const vec* gradient, vec* direction) noexcept nogil:
        """A bound weight leaves 0 only where both its own gradient and the `direction` lead it inwards."""
        cdef const float* signs = <const float*>self.signs
        cdef Py_ssize_t i
        for i in range(self.network.n_weights if signs else 0):
            if signs[i] != 0 and (<const float*>weights)[i] == 0:
                if (<const float*>gradient)[i] == 0 or signs[i] * (<float*>direction)[i] < 0:
                    (<float*>direction)[i] = 0

    cdef inline void load(self, const float* weights) noexcept nogil:
        self.network.load(weights, self.sample.center, self.sample.scale)

    cdef inline int forward(self, const float* weights, Py_ssize_t tile) except -1 nogil:
        """A pass begins at the first tile, and keeps its weights to the last."""
        poll(&self.sample.stop[0])
        if tile == 0:
            self.load(weights)
        self.network.forward(weights, self.sample.tile_inputs(tile), self.sample.n_vectors(tile))
        return 0

    cdef double evaluate(self, const vec* weights, vec* gradient) except? -1 nogil:
        """One pass over the sample: return the loss, and write its gradient."""
        cdef Py_ssize_t tile, size = self.network.n_outputs * TILE
        cdef bint needs_all_rows = self.objective.needs_all_rows
        cdef double loss = self.whole_objective(<float*>weights) if needs_all_rows else 0
        for tile in range(self.sample.n_tiles()):
            self.forward(<float*>weights, tile)
            if needs_all_rows:
                memcpy(self.network.last.deltas, self.all_deltas + tile * size, size * sizeof(vec))
            else:
                loss += self.tile_objective(tile)
            self.network.backward(
                <float*>weights, self.sample.tile_inputs(tile), self.lanes, self.sample.n_vectors(tile)
            )
            if tile % TILES_PER_SUM == TILES_PER_SUM - 1:
                self.bank_lanes()
        self.mean_objective = loss
        return loss + self.finish_gradient(weights, gradient)

    cdef inline float tile_objective(self, Py_ssize_t tile) noexcept nogil:
        """After `forward`: return a tile's share of a row-wise objective, and set the output deltas."""
        return self.objective.tile(
            self.network.last.values, self.sample.targets + tile * TILE, self.sample.weights + tile * TILE,
            self.network.last.deltas, self.sample.n_vectors(tile),
        )

    cdef double whole_objective(self, const float* weights) except? -1 nogil:
        """Only the outputs are kept: a second forward pass costs less than storing every hidden unit."""
        cdef Py_ssize_t tile, size = self.network.n_outputs * TILE
        for tile in range(self.sample.n_tiles()):
            self.forward(weights, tile)
            memcpy(self.all_outputs + tile * size, self.network.last.values, size * sizeof(vec))
        memset(self.all_deltas, 0, self.sample.n_tiles() * size * sizeof(vec))
        return self.objective.whole(self.all_outputs, self.all_deltas)

    cdef void bank_lanes(self) noexcept nogil:
        cdef Py_ssize_t i
        if self.network.lookups is not None:
            self.network.lookups.add_gradient(self.lanes)
        for i in range(self.network.n_weights):
            self.sums[i] += lane_sum(self.lanes[i])
            self.lanes[i] = splat(0)

    cdef double finish_gradient(self, const vec* weights, vec* gradient) noexcept nogil:
        """Turn `lanes` into `gradient`, with the decay and the mask, and return the decay's term.

        A weight that is pressed against its bound cannot move, and so has no gradient.
        """
        cdef float rate = <float>(self.decay / self.sample.total) if self.sample.total > 0 else 0
        cdef vec* lanes = self.lanes
        cdef vec shrunk, squares = splat(0)
        cdef Py_ssize_t i, n_weights = self.network.n_weights
        if self.network.lookups is not None:
            self.network.lookups.add_gradient(lanes)
        for i in range(n_weights):
            (<float*>gradient)[i] = lane_sum(lanes[i])
            lanes[i] = splat(0)
        for i in range(n_weights if self.sample.n_tiles() >= TILES_PER_SUM else 0):
            (<float*>gradient)[i] += <float>self.sums[i]
            self.sums[i] = 0
        for i in range(self.n_vectors):
            shrunk = self.penalised[i] * weights[i]
            squares = squares + shrunk * shrunk
            gradient[i] = self.mask[i] * (gradient[i] + rate * shrunk)
        for i in range(n_weights if self.signs else 0):
            if (<const float*>weights)[i] == 0 and (<float*>self.signs)[i] * (<float*>gradient)[i] > 0:
                (<float*>gradient)[i] = 0
        return <double>rate * lane_sum(squares) / 2

    cdef int fits_sample(self, const vec* weights) except -1 nogil:
        """Whether every row that has weight gets its own class as the most likely one."""
        cdef const vec* outputs = self.network.last.values
        cdef Py_ssize_t n_outputs = self.network.n_outputs, row, r, k, best
        for row in range(self.sample.n_rows):
            r = row % TILE_ROWS
            if r == 0:
                self.forward(<float*>weights, row // TILE_ROWS)
            best = n_outputs == 1 and cell(outputs, 1, r, 0)[0] > 0
            for k in range(1, n_outputs):
                if cell(outputs, n_outputs, r, k)[0] > cell(outputs, n_outputs, r, best)[0]:
                    best = k
            if best != (<float*>self.sample.targets)[row] and (<float*>self.sample.weights)[row] > 0:
                return False
        return True


cdef void start_biases(Sample sample, float* biases, Py_ssize_t step) noexcept nogil:
    """Set the output biases, `step` apart, that give the classes their shares in the sample."""
    cdef const double* shares = sample.class_weights
    cdef Py_ssize_t k
    if sample.n_classes == 2:
        biases[0] = log_share(shares[1]) - log_share(shares[0])
    for k in range(sample.n_classes if sample.n_classes > 2 else 0):
        biases[k * step] = log_share(shares[k])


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
