# Gradient boosting (Friedman 2001) on one resample after another.
#
# A tree is grown on a random bag of the rows, and its leaves are then Newton steps on all of them.
# No setting depends on the number of rounds, so a longer run passes through every shorter one.

# What a bag's Hessians sum to as whole numbers, as do the sizes of its gradients.
cdef double WHOLE = 1 << 30
# How far a row's chance to be bagged follows the size of its gradient, as the bag nears no rows.
cdef float GRADIENT_SHARE = 0.6


@cython.final
cdef class Booster:
    """`ridge` and `least_hessian` are in rows of the null model's mean Hessian. `row_fraction` is about the bag's.

    `aims` and `spreads` are (n, n_outputs), and tree t takes their row t % n. It is grown for the one output whose aim
    is 1, or against the one whose aim is -1, which reverses any monotone effect. Each output's leaves keep its spread
    of their differences. Without them, all outputs are treated alike.
    """

    cdef Arena arena
    cdef Objective objective
    cdef BinnedRows binned
    cdef Grower grower
    cdef Stream stream
    cdef Py_ssize_t n_outputs, n_tiles, outputs_size
    cdef float ridge, least_hessian, row_fraction, row_hessian
    cdef const float[:, ::1] aims, spreads
    cdef bint has_aims
    # In tiles.
    cdef vec* outputs
    cdef vec* deltas
    cdef vec* hessians
    # One for each row. The tree is grown on the last two, which for a single output are the `deltas` and `hessians`.
    cdef vec* targets
    cdef vec* weights
    cdef vec* bag_weights
    cdef uint8_t* leaves
    cdef vec* gradient
    cdef vec* hessian
    # For each output.
    cdef float* direction
    cdef double* leaf_sums
    cdef float* steps

    def __cinit__(
        self, Objective objective not None, Grower grower not None, float ridge, float least_hessian,
        float row_fraction, const float[:, ::1] aims=None, const float[:, ::1] spreads=None,
    ):
        require(objective.sample is grower.binned.sample, "the objective is of another sample")
        require(not objective.needs_all_rows, "trees need a loss that is a sum over rows")
        require(ridge > 0 and least_hessian >= 0 and 0 < row_fraction <= 1, "a setting of boosting is out of range")
        self.arena, self.objective, self.grower, self.binned = Arena(), objective, grower, grower.binned
        self.ridge, self.least_hessian, self.row_fraction = ridge, least_hessian, row_fraction
        self.n_outputs, self.aims, self.spreads, self.has_aims = objective.n_outputs, aims, spreads, aims is not None
        if self.has_aims:
            require(spreads is not None and aims.shape[0] > 0, "aims need their spreads")
            require_size("aims", aims.shape[1], self.n_outputs)
            require_shape("spreads", spreads.shape, aims.shape[0], self.n_outputs)
        cdef Py_ssize_t n = ceil_div(self.binned.input_step, TILE_ROWS) * TILE, size = n * self.n_outputs
        self.outputs, self.deltas = self.arena.vectors(size), self.arena.vectors(size)
        self.hessians, self.outputs_size = self.arena.vectors(size), size * sizeof(vec)
        self.targets, self.weights = self.arena.vectors(n), self.arena.vectors(n)
        self.bag_weights, self.leaves = self.arena.vectors(n), <uint8_t*>self.arena.take(n, LANES)
        self.gradient = self.deltas if self.n_outputs == 1 else self.arena.vectors(n)
        self.hessian = self.hessians if self.n_outputs == 1 else self.arena.vectors(n)
        self.direction = <float*>self.arena.take(self.n_outputs, sizeof(float))
        self.leaf_sums = self.arena.doubles(2 * MOST_LEAVES)
        self.steps = <float*>self.arena.take(MOST_LEAVES, sizeof(float))

    def train(
        self, uint64_t seed, uint32_t number, const double[::1] weights not None, double center, double scale,
        const double[::1] rates not None, tuple arrays not None, uint8_t[::1] state=None, Py_ssize_t n_grown=0,
    ):
        """Fill the `arrays` of one fit, whose `intercepts` and `starts` are given, on rows with these `weights`.

        Training sees (output - center) / scale, and targets to match. `rates` has the learning rate of each tree.
        The run is saved in any `state`. It resumes from there if the first `n_grown` trees are in the arrays already.
        """
        cdef double[:, ::1] edges, leaves
        cdef double[::1] intercepts
        cdef int32_t[:, ::1] inputs
        cdef int32_t[::1] starts, split_inputs
        cdef uint8_t[::1] level_bins, parents, split_bins
        cdef Trees trees = Trees(arrays)
        cdef Py_ssize_t tree, start
        cdef int depth
        edges, inputs, level_bins, intercepts, starts, parents, split_inputs, split_bins, leaves = arrays
        require_size("weights", weights.shape[0], self.binned.sample.table.shape[0])
        require_size("rates", rates.shape[0], trees.n_trees)
        require_size("edges", edges.shape[0], self.binned.n_columns)
        require(1 < edges.shape[1] < LAST_BIN, "the number of edges is out of range")
        require_size("inputs", inputs.shape[0], self.binned.n_inputs)
        require_size("level_bins", level_bins.shape[0], self.binned.n_level_bins)
        require_size("intercepts", intercepts.shape[0], self.n_outputs)
        require_size("leaves", leaves.shape[1], self.n_outputs)
        require(0 <= n_grown and (state is not None or not n_grown), "a run can resume only from its state")
        if state is not None:
            require_size("state", state.shape[0], self.state_size)
        self.binned.draw(&weights[0])
        require(self.binned.n_rows > 0, "no row has any weight")
        with nogil:
            open_stream(&self.stream, seed, NOISE, number)
            self.binned.learn(&self.stream, &edges[0, 0], edges.shape[1], &level_bins[0])
            memcpy(&inputs[0, 0], self.binned.inputs, self.binned.n_inputs * sizeof(TreeInput))
            self.begin(&intercepts[0], center, scale)
            self.grower.stream = &self.stream
            if n_grown:
                memcpy(&self.stream, &state[0], sizeof(Stream))
                memcpy(self.outputs, &state[sizeof(Stream)], self.outputs_size)
            for tree in range(n_grown, trees.n_trees):
                poll(&self.binned.sample.stop[0])
                start, depth = starts[tree], 0
                while 2 << depth <= starts[tree + 1] - start:
                    depth += 1
                self.grower.parents, self.grower.split_inputs = &parents[start], &split_inputs[start]
                self.grower.split_bins = &split_bins[start]
                self.differentiate(tree)
                self.fill_bag()
                self.grower.grow(depth, self.objective.longest_step)
                self.take_step(tree, rates[tree], scale, &leaves[start, 0])
            if state is not None:
                memcpy(&state[0], &self.stream, sizeof(Stream))
                memcpy(&state[sizeof(Stream)], self.outputs, self.outputs_size)

    @property
    def state_size(self):
        return sizeof(Stream) + self.outputs_size

    cdef void begin(self, const double* intercepts, double center, double scale) noexcept nogil:
        cdef Py_ssize_t n_rows = self.binned.n_rows, r, k
        cdef double total = 0, hessian = 0, target
        self.n_tiles = ceil_div(n_rows, TILE_ROWS)
        for r in range(self.n_tiles * TILE_ROWS):
            (<float*>self.targets)[r] = (<float*>self.weights)[r] = 0
            if r < n_rows:
                target = self.binned.sample.table_targets[self.binned.rows[r]]
                target = target * exp(-center) if self.binned.sample.link == LOG else (target - center) / scale
                (<float*>self.targets)[r] = target
                (<float*>self.weights)[r] = self.binned.weights[r]
            for k in range(self.n_outputs):
                cell(self.outputs, self.n_outputs, r, k)[0] = (intercepts[k] - center) / scale
        self.differentiate(0)
        for r in range(n_rows):
            total, hessian = total + self.binned.weights[r], hessian + (<float*>self.hessian)[r]
        self.row_hessian = max(hessian / total, 1e-6)

    cdef void differentiate(self, Py_ssize_t tree) noexcept nogil:
        """Many outputs share a tree, grown on a random projection of their gradients (Iosipoi and Vakhrushev 2022)."""
        cdef Py_ssize_t n_outputs = self.n_outputs, tile, first, k, v
        cdef vec gradient, hessian
        cdef float n_summed = 1 if self.has_aims else n_outputs
        for k in range(n_outputs if n_outputs > 1 else 0):
            self.direction[k] = self.aims[tree % self.aims.shape[0], k] if self.has_aims else next_signed(&self.stream)
        self.objective.gradient_only = True
        for tile in range(self.n_tiles):
            first, v = tile * n_outputs * TILE, tile * TILE
            self.objective.tile(self.outputs + first, self.targets + v, self.weights + v, self.deltas + first, TILE)
            self.objective.hessians(self.outputs + first, self.weights + v, self.deltas + first, self.hessians + first)
            for v in range(TILE if n_outputs > 1 else 0):
                gradient = hessian = splat(0)
                for k in range(n_outputs):
                    gradient = gradient + self.direction[k] * self.deltas[first + k * TILE + v]
                    if not self.has_aims or self.direction[k] != 0:
                        hessian = hessian + self.hessians[first + k * TILE + v]
                self.gradient[tile * TILE + v], self.hessian[tile * TILE + v] = gradient, hessian / splat(n_summed)

    cdef void fill_bag(self) noexcept nogil:
        """Rows of large gradients are drawn more often, and count for less, so that every sum is unbiased."""
        cdef Py_ssize_t n_vectors = self.n_tiles * TILE, n_rows = self.binned.n_rows, n_bagged = 0, v, r
        cdef float* bag_weights = <float*>self.bag_weights
        cdef float share = GRADIENT_SHARE * (1 - self.row_fraction)
        cdef vec chance, hessians = splat(0), sizes = splat(0)
        cdef uint8_t* draws = self.leaves
        for v in range(n_vectors):
            sizes = sizes + vec_abs(self.gradient[v])
        cdef float evenly = self.row_fraction * (1 - share)
        cdef float by_size = self.row_fraction * share * n_rows / max(lane_sum(sizes), 1e-20)
        next_bytes(&self.stream, draws, n_rows)
        for r in range(n_vectors * LANES):
            bag_weights[r] = draws[r] + <float>0.5
        sizes = splat(0)
        for v in range(n_vectors):
            chance = at_most(evenly + by_size * vec_abs(self.gradient[v]), splat(1))
            self.bag_weights[v] = if_greater(<float>256 * chance, self.bag_weights[v], splat(1) / chance, splat(0))
            hessians = hessians + self.bag_weights[v] * self.hessian[v]
            sizes = sizes + self.bag_weights[v] * vec_abs(self.gradient[v])

        cdef float per_hessian = WHOLE / (lane_sum(hessians) + self.ridge * self.row_hessian)
        cdef float per_gradient = WHOLE / max(lane_sum(sizes), 1e-20)
        cdef const float* gradient = <float*>self.gradient
        cdef const float* hessian = <float*>self.hessian
        cdef int64_t* pairs = self.grower.pairs
        cdef int32_t* bag = self.grower.bag
        for r in range(n_rows):
            pairs[r] = (
                <int64_t><int32_t>(gradient[r] * bag_weights[r] * per_gradient) * (<int64_t>1 << 32)
                + <int32_t>(hessian[r] * bag_weights[r] * per_hessian)
            )
        for r in range(n_rows):
            bag[n_bagged] = <int32_t>r
            n_bagged += pairs[r] != 0
        self.grower.n_bagged, self.grower.value_unit = n_bagged, <double>per_hessian / per_gradient
        self.grower.ridge = self.ridge * self.row_hessian * per_hessian
        self.grower.least_hessian = self.least_hessian * self.row_hessian * per_hessian

    cdef void take_step(self, Py_ssize_t tree, double rate, double scale, double* values) noexcept nogil:
        """Write the tree's `values` (n_leaves, n_outputs), and add them to the outputs."""
        cdef Py_ssize_t n_rows = self.binned.n_rows, n_leaves = self.grower.n_leaves, block, tile, k, r, leaf
        cdef Py_ssize_t n_outputs = self.n_outputs
        cdef double* sums = self.leaf_sums
        cdef float* steps = self.steps
        cdef const uint8_t* leaves
        cdef const float* deltas
        cdef const float* hessians
        cdef float* outputs
        for block in range(ceil_div(n_rows, TREE_ROWS)):
            find_leaves(
                self.binned.bins + block * TREE_ROWS, self.binned.input_step, self.grower.parents,
                self.grower.split_inputs, self.grower.split_bins, n_leaves, self.leaves + block * TREE_ROWS,
            )
        for k in range(n_outputs):
            memset(sums, 0, 2 * n_leaves * sizeof(double))
            for tile in range(self.n_tiles):
                leaves = self.leaves + tile * TILE_ROWS
                deltas = <float*>self.deltas + (tile * n_outputs + k) * TILE_ROWS
                hessians = <float*>self.hessians + (tile * n_outputs + k) * TILE_ROWS
                for r in range(min(<Py_ssize_t>TILE_ROWS, n_rows - tile * TILE_ROWS)):
                    leaf = leaves[r]
                    sums[2 * leaf], sums[2 * leaf + 1] = sums[2 * leaf] + deltas[r], sums[2 * leaf + 1] + hessians[r]
            self.newton_steps(tree, k, rate)
            for leaf in range(n_leaves):
                values[leaf * n_outputs + k] = scale * steps[leaf]
            for tile in range(self.n_tiles):
                leaves = self.leaves + tile * TILE_ROWS
                outputs = <float*>self.outputs + (tile * n_outputs + k) * TILE_ROWS
                for r in range(min(<Py_ssize_t>TILE_ROWS, n_rows - tile * TILE_ROWS)):
                    outputs[r] += steps[leaves[r]]

    cdef void newton_steps(self, Py_ssize_t tree, Py_ssize_t k, double rate) noexcept nogil:
        """From the `leaf_sums` of output k to its `steps`."""
        cdef const double* sums = self.leaf_sums
        cdef double ridge = self.ridge * self.row_hessian, limit = self.objective.longest_step
        cdef double aim = 1, spread = 1, gradient = 0, hessian = 0, common = 0, value
        cdef Py_ssize_t leaf
        if self.has_aims:
            aim, spread = self.aims[tree % self.aims.shape[0], k], self.spreads[tree % self.aims.shape[0], k]
            for leaf in range(self.grower.n_leaves):
                gradient, hessian = gradient + sums[2 * leaf], hessian + sums[2 * leaf + 1]
            common = -gradient / (hessian + ridge)
        for leaf in range(self.grower.n_leaves):
            value = -sums[2 * leaf] / (sums[2 * leaf + 1] + ridge)
            if aim:
                value = aim * min(max(aim * value, self.grower.lows[leaf]), self.grower.highs[leaf])
            else:
                value = min(max(common + spread * (value - common), -limit), limit)
            self.steps[leaf] = rate * value
