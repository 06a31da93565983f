# Learning by noise, after Koda and Okano (2000): nothing travels backwards. By Novikov's identity,
# E[L(a + sigma e) e] / sigma is the gradient by a of the loss L smoothed by standard normal noise e.

cdef enum:
    # Rows get noise in runs of this many, so that a row's noise does not depend on the vector's width.
    NOISE_ROWS = STRIP * 16

# A step that raises the loss by more than this share of it is taken back.
cdef double TOLERATED_RISE = 0.04


cdef class NoiseTrainer(Trainer):
    """Steps along a gradient that a subclass estimates from `n_pairs` of opposite draws of noise."""

    cdef float learning_rate, last_rate, momentum, sigma
    cdef int n_pairs
    cdef double temperature, cooling
    cdef Stream stream
    cdef vec* velocity
    cdef vec* kept  # weights to come back to
    cdef vec* weight_noise  # a normal number per weight

    def __cinit__(
        self, Problem problem not None, max_iter, tol, must_fit, max_restarts,
        float learning_rate, float momentum, float sigma, int n_pairs, double temperature, double cooling,
    ):
        problem.require_one_lane()
        require(sigma > 0 and n_pairs > 0, "sigma and n_pairs must be positive")
        self.learning_rate, self.momentum, self.sigma, self.n_pairs = learning_rate, momentum, sigma, n_pairs
        self.temperature, self.cooling = temperature, cooling
        self.velocity = self.arena.vectors(self.n_vectors)
        self.kept = self.arena.vectors(self.n_vectors)
        self.weight_noise = room_for_normals(self.arena, self.n_vectors * LANES)

    def estimated_loss(
        self, const float[::1] weights not None, uint64_t seed, uint32_t number, float[::1] gradient not None
    ):
        """As `Problem.loss`, but `gradient` is one estimate from the noise of (seed, number)."""
        cdef double loss
        require_size("gradient", gradient.shape[0], self.problem.network.n_weights)
        self.problem.take_weights(weights, self.weights)
        self.seed, self.runs.number = seed, number
        with nogil:
            loss = self.first_estimate()
        memcpy(&gradient[0], self.gradient, gradient.shape[0] * sizeof(float))
        return loss

    cdef int advance(self) except -1 nogil:
        self.problem.evaluate(self.weights, self.gradient)
        self.record(0, self.problem.losses[0])
        return self.descend() if self.runs.status == RUNNING else 0

    cdef int descend(self) except -1 nogil:
        """Iterate until the network has a status."""
        return 0

    cdef double estimate(self) except? -1 nogil:
        """Return the loss at `weights` without noise, and write an estimate of its `gradient`."""
        return NAN

    cdef double first_estimate(self) except? -1 nogil:
        open_stream(&self.stream, self.seed, NOISE, self.runs.number)
        memset(self.velocity, 0, self.n_vectors * sizeof(vec))
        return self.estimate()

    cdef double share_left(self) noexcept nogil:
        return 1 - <double>self.runs.n_iter / self.max_iter

    cdef void draw_weight_noise(self, float sd) noexcept nogil:
        cdef Py_ssize_t v
        fill_normals(&self.stream, self.weight_noise, self.problem.network.n_weights, sd)
        for v in range(self.n_vectors):
            self.weight_noise[v] = self.problem.mask[v] * self.weight_noise[v]

    cdef void step(self, float rate, double temperature) noexcept nogil:
        """The Langevin term is sized so that, for a small rate, weights are distributed as exp(-loss / T)."""
        cdef Py_ssize_t n = self.n_vectors
        # The velocity's variance goes as the rate. Left as it is when the rate falls, it would raise the temperature.
        cdef float carried = self.momentum * <float>sqrt(rate / self.last_rate) if self.last_rate > 0 else 0
        self.last_rate = rate
        set_scaled(self.velocity, carried, self.velocity, n)
        add_scaled(self.velocity, self.velocity, -rate, self.gradient, n)
        if temperature > 0:
            self.draw_weight_noise(<float>sqrt(2 * rate * (1 - self.momentum) * temperature))
            add_scaled(self.velocity, self.velocity, 1, self.weight_noise, n)
        add_scaled(self.weights, self.weights, 1, self.velocity, n)


cdef class NodeNoise(NoiseTrainer):
    """Adds noise to each unit's net input, row by row, and correlates it with the change in that row's loss."""

    cdef Py_ssize_t n_units, noise_step
    cdef vec* noise  # for every unit of every layer in turn, `noise_step` vectors apart
    # Tiles of the first layer. Its inputs are the same in every pass, so its two products are made once.
    cdef vec* first_sums
    cdef vec* first_deltas
    # A vector per vector of rows.
    cdef vec* noiseless_losses
    cdef vec* reactions

    def __cinit__(self, Problem problem not None, *settings):
        cdef int depth
        require(not problem.objective.needs_all_rows, "node noise needs an objective that is a sum over rows")
        for depth in range(problem.network.n_layers):
            self.n_units += problem.network.layers[depth].n_units
        self.noise = room_for_normals(self.arena, self.n_units * TILE_ROWS)
        self.first_sums = self.arena.vectors(problem.network.layers.n_units * TILE)
        self.first_deltas = self.arena.vectors(problem.network.layers.n_units * TILE)
        self.noiseless_losses = self.arena.vectors(TILE)
        self.reactions = self.arena.vectors(TILE)

    cdef int descend(self) except -1 nogil:
        """The rate adapts, after Vogl and others (1988), so that one default suits tables of any curvature.

        Over the second half of the run it also falls to 0, or the estimate's noise would stay in the weights.
        """
        cdef Py_ssize_t size = self.n_vectors * sizeof(vec)
        cdef double loss, thermal_rise, temperature = self.temperature
        cdef float rate = self.learning_rate
        self.runs.loss = self.first_estimate()
        while self.runs.status == RUNNING:
            memcpy(self.kept, self.weights, size)
            self.step(<float>(rate * min(2 * self.share_left(), 1.0)), temperature)
            loss = self.estimate()
            # The temperature adds T / 2 per weight to the mean loss. Steps must stay free to add many times that.
            thermal_rise = 10 * temperature * self.problem.network.n_weights
            if loss <= self.runs.loss + TOLERATED_RISE * fabs(self.runs.loss) + thermal_rise:
                rate = min(<float>1.02 * rate, self.learning_rate) if loss < self.runs.loss else rate
            else:
                memcpy(self.weights, self.kept, size)
                memset(self.velocity, 0, size)
                rate, self.runs.n_slow = rate / 2, 0
                loss = self.estimate()
            temperature *= self.cooling
            self.record(0, loss)
        return 0

    cdef double estimate(self) except? -1 nogil:
        cdef Py_ssize_t tile
        cdef double loss = 0
        for tile in range(self.problem.sample.n_tiles()):
            loss += self.estimate_tile(tile)
            if tile % TILES_PER_SUM == TILES_PER_SUM - 1:
                self.problem.add_partials_to_sums()
        self.problem.mean_objectives[0] = loss
        self.problem.finish_gradient(self.weights, self.gradient)
        return self.problem.losses[0]

    cdef float estimate_tile(self, Py_ssize_t tile) except? -1 nogil:
        """Add a tile's share of the estimate to the problem's partials, and return its share of the loss."""
        cdef Layer* first = self.problem.network.layers
        cdef const vec* inputs = self.problem.sample.tile_inputs(tile)
        cdef int n_vectors = self.problem.sample.n_vectors(tile), v, _pair
        cdef Py_ssize_t size = first.n_units * TILE * sizeof(vec)
        cdef vec loss = splat(0)
        self.noise_step = ceil_div(n_vectors * LANES, NOISE_ROWS) * NOISE_ROWS // LANES
        if tile == 0:
            self.problem.load(<float*>self.weights)
        self.problem.network.net_inputs(0, <float*>self.weights, 1, inputs, n_vectors)
        memcpy(self.first_sums, first.values, size)
        memset(self.first_deltas, 0, size)
        self.forward(0, n_vectors)
        self.row_losses(tile, self.noiseless_losses)
        for _pair in range(self.n_pairs):
            poll(&self.problem.sample.stop[0])
            fill_normals(&self.stream, self.noise, self.n_units * self.noise_step * LANES, 1)
            self.react(tile, self.sigma)
            self.react(tile, -self.sigma)
        self.problem.network.back_to_inputs(self.first_deltas, inputs, self.problem.partials, n_vectors)
        for v in range(n_vectors):
            loss = loss + self.noiseless_losses[v]
        return lane_sum(loss)

    cdef void forward(self, float sigma, int n_vectors) noexcept nogil:
        """Run on from `first_sums`, adding `sigma` x `noise` to each net input."""
        cdef const vec* noise = self.noise
        cdef const vec* sums
        cdef Layer* layer
        cdef Py_ssize_t u
        cdef int depth
        for depth in range(self.problem.network.n_layers):
            layer = self.problem.network.layers + depth
            if depth:
                self.problem.network.net_inputs(depth, <float*>self.weights, 1, NULL, n_vectors)
            sums = layer.values if depth else self.first_sums
            for u in range(layer.n_units):
                add_scaled(layer.values + u * TILE, sums + u * TILE, sigma, noise, n_vectors)
                noise += self.noise_step
            if layer != self.problem.network.last:
                activate(self.problem.network.activation, layer.values, layer.n_units, n_vectors)

    cdef void react(self, Py_ssize_t tile, float sigma) noexcept nogil:
        """One noisy pass. Each weight gains (change in loss) x (its unit's noise) x (its input) / sigma."""
        cdef int n_vectors = self.problem.sample.n_vectors(tile), depth
        cdef vec share = splat(<float>0.5 / (self.n_pairs * sigma))
        cdef vec* reactions = self.reactions
        cdef const vec* noise = self.noise
        cdef Layer* layer
        cdef vec* deltas
        cdef Py_ssize_t u, v
        self.forward(sigma, n_vectors)
        self.row_losses(tile, reactions)
        for v in range(n_vectors):
            reactions[v] = share * (reactions[v] - self.noiseless_losses[v])
        for depth in range(self.problem.network.n_layers):
            layer = self.problem.network.layers + depth
            for u in range(layer.n_units):
                deltas = (layer.deltas if depth else self.first_deltas) + u * TILE
                for v in range(n_vectors):
                    deltas[v] = reactions[v] * noise[v] + (splat(0) if depth else deltas[v])
                noise += self.noise_step
            if depth:
                accumulate(
                    layer.deltas, layer.n_units, (layer - 1).values, layer.n_inputs,
                    self.problem.partials + layer.start, n_vectors,
                )

    cdef void row_losses(self, Py_ssize_t tile, vec* out) noexcept nogil:
        """After `forward`, write each row's weighted loss."""
        cdef Layer* last = self.problem.network.last
        cdef const vec* targets = self.problem.sample.targets + tile * TILE
        cdef const vec* weights = self.problem.sample.weights + tile * TILE
        cdef Py_ssize_t v
        for v in range(self.problem.sample.n_vectors(tile)):
            out[v] = self.problem.objective.tile(last.values + v, targets + v, weights + v, last.deltas, 1)


cdef class WeightNoise(NoiseTrainer):
    """Adds noise to the weights, for an objective that gives only one number for all the rows."""

    cdef vec* trial
    cdef vec* total

    def __cinit__(self, Problem problem not None, *settings):
        require(problem.objective.needs_all_rows, "weight noise is for objectives that need all rows")
        self.trial = self.arena.vectors(self.n_vectors)
        self.total = self.arena.vectors(self.n_vectors)

    cdef int descend(self) except -1 nogil:
        """Such an objective has no natural scale, so the steps have a set length, which shrinks to 0."""
        cdef Py_ssize_t size = self.n_vectors * sizeof(vec)
        cdef double norm, best, temperature = self.temperature
        best = self.runs.loss = self.first_estimate()
        memcpy(self.kept, self.weights, size)
        while self.runs.status == RUNNING:
            norm = sqrt(dot(self.gradient, self.gradient, self.n_vectors))
            if norm > 0:
                set_scaled(self.gradient, <float>(1 / norm), self.gradient, self.n_vectors)
            self.step(<float>(self.learning_rate * (1 - self.momentum) * self.share_left()), temperature)
            temperature *= self.cooling
            self.record(0, self.estimate())
            if self.runs.loss < best:
                best = self.runs.loss
                memcpy(self.kept, self.weights, size)
        if self.runs.status != DIVERGED:
            self.runs.loss = best
            memcpy(self.weights, self.kept, size)
        return 0

    cdef double estimate(self) except? -1 nogil:
        cdef Py_ssize_t n = self.n_vectors, i
        cdef double change
        cdef int _pair
        memset(self.total, 0, n * sizeof(vec))
        for _pair in range(self.n_pairs):
            self.draw_weight_noise(1)
            change = self.objective_at(self.sigma) - self.objective_at(-self.sigma)
            if isfinite(change):
                add_scaled(
                    self.total, self.total, <float>(change / (2.0 * self.n_pairs * self.sigma)), self.weight_noise, n
                )
        self.problem.mean_objectives[0] = self.problem.whole_objective(<float*>self.weights)
        for i in range(self.problem.network.n_weights):
            (<float*>(self.problem.partials + i))[0] = (<float*>self.total)[i]
        self.problem.finish_gradient(self.weights, self.gradient)
        return self.problem.losses[0]

    cdef double objective_at(self, float sigma) except? -1 nogil:
        add_scaled(self.trial, self.weights, sigma, self.weight_noise, self.n_vectors)
        return self.problem.whole_objective(<float*>self.trial)
