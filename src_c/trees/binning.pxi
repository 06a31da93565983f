# Learning the inputs of trees from the rows that a resample drew.

cdef enum:
    # A level of less weight is rare. The mean of its own rows would give their targets away, so a row is binned by the
    # mean of those in the other folds.
    RARE_LEVEL = 50
    LEVEL_FOLDS = 8
    # A level's mean is shrunk by so many rows of the overall mean.
    PRIOR_ROWS = 10

cdef struct Level:
    double mean
    int32_t number


cdef int by_mean(const void* first, const void* second) noexcept nogil:
    cdef const Level* a = <const Level*>first
    cdef const Level* b = <const Level*>second
    return a.number - b.number if a.mean == b.mean else 1 if a.mean > b.mean else -1


@cython.final
cdef class BinnedRows:
    """The rows that one resample drew, with a bin for each of the `inputs`, which come column by column.

    `order` (n_columns, n) sorts each column of the sample's table, with missing cells last. Levels are ranked by their
    mean of the `responses` (n,), which by default are the targets.
    """

    cdef Arena arena
    cdef Sample sample
    cdef const int32_t[:, ::1] order
    cdef const double[::1] responses
    cdef TreeInput* inputs
    cdef Py_ssize_t n_inputs, n_columns, n_level_bins, n_rows, input_step
    cdef int32_t* first_inputs  # of each column, and then n_inputs
    cdef int32_t* n_bins  # of each input
    cdef uint8_t* bins
    cdef int32_t* positions  # of each of the table's rows among those drawn, or -1
    # Per drawn row.
    cdef int32_t* rows
    cdef double* weights
    cdef int32_t* codes  # its value's place among the column's, or its level's
    # Per value of one column, and per level.
    cdef double* values
    cdef double* masses
    cdef Level* levels
    cdef double* level_sums
    cdef uint8_t* fold_bins

    def __cinit__(
        self, Sample sample not None, const int32_t[:, ::1] order not None, const int32_t[:, ::1] inputs not None,
        Py_ssize_t n_level_bins, const double[::1] responses=None,
    ):
        cdef Py_ssize_t n = sample.table.shape[0], i, size = 0
        self.arena, self.sample, self.order, self.n_level_bins = Arena(), sample, order, n_level_bins
        self.n_inputs, self.n_columns = inputs.shape[0], sample.table.shape[1]
        self.responses = sample.table_targets if responses is None else responses
        require_size("responses", self.responses.shape[0], n)
        require_shape("order", order.shape, self.n_columns, n)
        for i in range(self.n_columns):
            require_indices("order", order[i], n)
        require_inputs(inputs, self.n_columns, n_level_bins)
        require(inputs[0, 0] == 0 and inputs[self.n_inputs - 1, 0] == self.n_columns - 1, "a column has no input")
        self.inputs = <TreeInput*>self.arena.take(self.n_inputs, sizeof(TreeInput))
        memcpy(self.inputs, &inputs[0, 0], self.n_inputs * sizeof(TreeInput))
        self.first_inputs, self.n_bins = self.arena.integers(self.n_columns + 1), self.arena.integers(self.n_inputs)
        for i in range(self.n_inputs):
            if i and inputs[i, 0] != inputs[i - 1, 0] + 1:
                require(inputs[i, 0] == inputs[i - 1, 0] and inputs[i, 3] == inputs[i - 1, 3], "inputs are misplaced")
            self.first_inputs[inputs[i, 0] + 1], size = <int32_t>(i + 1), max(size, inputs[i, 3] + 1)
        # The extra line of the cache keeps one row's bins from all competing for the same place in it.
        self.input_step = ceil_div(n, TREE_ROWS) * TREE_ROWS + ALIGNMENT
        self.bins = <uint8_t*>self.arena.take(self.n_inputs, self.input_step)
        self.rows, self.positions, self.codes = self.arena.integers(n), self.arena.integers(n), self.arena.integers(n)
        self.weights, self.values, self.masses = self.arena.doubles(n), self.arena.doubles(n), self.arena.doubles(n)
        self.levels = <Level*>self.arena.take(size, sizeof(Level))
        self.level_sums = self.arena.doubles(2 * (LEVEL_FOLDS + 1) * size)
        self.fold_bins = <uint8_t*>self.arena.take(LEVEL_FOLDS * size, 1)

    cdef void draw(self, const double* weights) noexcept nogil:
        cdef Py_ssize_t row
        self.n_rows = 0
        for row in range(self.sample.table.shape[0]):
            self.positions[row] = <int32_t>self.n_rows if weights[row] > 0 else -1
            if weights[row] > 0:
                self.rows[self.n_rows], self.weights[self.n_rows] = <int32_t>row, weights[row]
                self.n_rows += 1

    cdef int learn(self, Stream* stream, double* edges, Py_ssize_t n_edges, uint8_t* level_bins) except -1 nogil:
        """Write the `edges` (n_columns, n_edges) and the `level_bins`, and set each input's bin for a missing cell."""
        cdef Py_ssize_t c, i, r
        for c in range(self.n_columns):
            poll(&self.sample.stop[0])
            for i in range(n_edges):
                edges[c * n_edges + i] = DBL_MAX
            i = self.first_inputs[c]
            if not self.inputs[i].n_levels:
                self.bin_numbers(c, edges + c * n_edges, n_edges)
                continue
            for r in range(self.n_rows):
                self.codes[r] = level_number(self.sample.table[self.rows[r], c], self.inputs[i].n_levels)
            for i in range(i, self.first_inputs[c + 1]):
                self.bin_levels(i, stream, level_bins + self.inputs[i].first_level)
        return 0

    cdef Py_ssize_t tally(self, Py_ssize_t column) noexcept nogil:
        """Count the column's distinct `values`, with their `masses` and the rows' `codes`: -1 for a missing cell."""
        cdef Py_ssize_t n_values = 0, i, r
        cdef double value
        for r in range(self.n_rows):
            self.codes[r] = -1
        for i in range(self.sample.table.shape[0]):
            r, value = self.positions[self.order[column, i]], self.sample.table[self.order[column, i], column]
            if r >= 0 and value == value:
                if n_values == 0 or value > self.values[n_values - 1]:
                    self.values[n_values], self.masses[n_values] = value, 0
                    n_values += 1
                self.masses[n_values - 1] += self.weights[r]
                self.codes[r] = <int32_t>(n_values - 1)
        return n_values

    cdef void bin_numbers(self, Py_ssize_t column, double* edges, Py_ssize_t most_edges) noexcept nogil:
        """Edges lie at quantiles, where no value counts for more than one bin's share, so that ties waste none.

        Missing cells come before all values in the column's first input, and after them in its second. If none were
        drawn, they go the way of the mean, as with networks.
        """
        cdef Py_ssize_t first = self.first_inputs[column], n_values = self.tally(column), i, r
        cdef double total = 0, mean = 0, capped = 0, reached = 0, share, middle
        cdef int has_missing = 0, n_edges
        cdef uint8_t* bins
        for r in range(self.n_rows):
            has_missing |= self.codes[r] < 0
        n_edges, edges[0] = has_missing, -DBL_MAX if has_missing else DBL_MAX
        cdef Py_ssize_t n_bins = most_edges + 1 - has_missing
        for i in range(n_values):
            total, mean = total + self.masses[i], mean + self.masses[i] * (self.values[i] - self.values[0])
        for i in range(n_values):
            self.masses[i] = min(self.masses[i], total / n_bins)
            capped += self.masses[i]
        share = capped / n_bins if n_values > n_bins else 0
        for i in range(n_values):
            reached += self.masses[i]
            self.masses[i] = n_edges  # from here on, the value's bin
            if i + 1 < n_values and n_edges < most_edges and reached >= share * (n_edges + 1 - has_missing):
                middle = 0.5 * (self.values[i] + self.values[i + 1])
                edges[n_edges] = middle if middle < self.values[i + 1] else self.values[i]
                n_edges += 1
        for i in range(first, self.first_inputs[column + 1]):
            self.n_bins[i], self.inputs[i].missing_bin = n_edges + 1, 0
            if not has_missing:
                self.inputs[i].missing_bin = count_below(edges, n_edges, self.values[0] + mean / total)
            elif i > first:
                self.n_bins[i], self.inputs[i].missing_bin = n_edges + 2, n_edges + 1
            bins = self.bins + i * self.input_step
            for r in range(self.n_rows):
                bins[r] = <uint8_t>(
                    <int>self.masses[self.codes[r]] if self.codes[r] >= 0 else self.inputs[i].missing_bin
                )

    cdef void bin_levels(self, Py_ssize_t i, Stream* stream, uint8_t* level_bins) noexcept nogil:
        """Levels are ranked by their mean response. A level that was not drawn goes the way of the overall mean.

        With many classes, each input of a column takes another class's share for that.
        """
        cdef Py_ssize_t n_levels = self.inputs[i].n_levels, size = n_levels + 1, n_seen = 0, r, level, fold, at
        cdef Py_ssize_t n_classes = self.sample.n_classes, chosen_class = i % n_classes if n_classes > 2 else 1
        # Of each level, in each fold and then in all of them.
        cdef double* sums = self.level_sums
        cdef double* weights = sums + (LEVEL_FOLDS + 1) * size
        cdef double* all_sums = sums + LEVEL_FOLDS * size
        cdef double* all_weights = weights + LEVEL_FOLDS * size
        cdef double* edges = self.values
        cdef double target, total = 0, mean = 0, origin = 0 if n_classes else self.responses[self.rows[0]]
        cdef uint8_t* bins = self.bins + i * self.input_step
        memset(sums, 0, 2 * (LEVEL_FOLDS + 1) * size * sizeof(double))
        for r in range(self.n_rows):
            target = self.responses[self.rows[r]]
            bins[r] = <uint8_t>(next_word(stream) % LEVEL_FOLDS)  # its fold, for now
            at = bins[r] * size + self.codes[r]
            sums[at] += self.weights[r] * (<double>(target == chosen_class) if n_classes else target - origin)
            weights[at] += self.weights[r]
        for at in range(LEVEL_FOLDS * size):
            all_sums[at % size] += sums[at]
            all_weights[at % size] += weights[at]
            total, mean = total + weights[at], mean + sums[at]
        mean /= total
        for level in range(size):
            if all_weights[level] > 0:
                self.levels[n_seen].mean = shrunk_mean(all_sums[level], all_weights[level], mean)
                self.levels[n_seen].number = <int32_t>level
                n_seen += 1
        qsort(self.levels, n_seen, sizeof(Level), by_mean)
        for level in range(n_seen - 1):
            edges[level] = 0.5 * (self.levels[level].mean + self.levels[level + 1].mean)

        self.n_bins[i] = <int32_t>min(n_seen, <Py_ssize_t>LAST_BIN + 1)
        memset(self.fold_bins, <int>(count_below(edges, n_seen - 1, mean) * self.n_bins[i] // n_seen), size)
        for level in range(n_seen):
            self.fold_bins[self.levels[level].number] = <uint8_t>(level * self.n_bins[i] // n_seen)
        memcpy(level_bins, self.fold_bins, n_levels)
        self.inputs[i].missing_bin = self.fold_bins[n_levels]
        for fold in range(LEVEL_FOLDS - 1, -1, -1):
            for level in range(size):
                at = fold * size + level
                self.fold_bins[at] = self.fold_bins[level]
                # Two levels have no order to give away.
                if n_seen > 2 and all_weights[level] < RARE_LEVEL:
                    target = shrunk_mean(all_sums[level] - sums[at], all_weights[level] - weights[at], mean)
                    self.fold_bins[at] = <uint8_t>(count_below(edges, n_seen - 1, target) * self.n_bins[i] // n_seen)
        for r in range(self.n_rows):
            bins[r] = self.fold_bins[bins[r] * size + self.codes[r]]


cdef inline double shrunk_mean(double total, double weight, double overall) noexcept nogil:
    return (total + PRIOR_ROWS * overall) / (weight + PRIOR_ROWS)
