# Packing: from a table's float64 rows to the float32 tiles of one resample.

cdef enum:
    # Columns whose sums are kept on the stack together, where the compiler knows that nothing aliases them.
    COLUMN_BLOCK = 64
    # Mini-batches sweep a longer table only a few times, so its rows are packed as they are drawn, and take no memory.
    MOST_KEPT_CELLS = 1 << 25

# Far outside any training range, yet small enough that no sum of products overflows float32.
cdef double FARTHEST = 1e15

cpdef enum Link:
    # What an output is, without classes: the standardised target, the logarithm of the target over its mean, or a term
    # of a log hazard, whose targets are packed as they are.
    IDENTITY
    LOG
    HAZARD


cdef void pack_tile(
    const double* inputs, Py_ssize_t n_inputs, const int32_t* rows, Py_ssize_t n_rows,
    const double* center, const double* scale, vec* tile,
) noexcept nogil:
    """Standardise up to TILE_ROWS `rows` of `inputs` into `tile`. A missing value becomes the mean."""
    cdef const double* starts[TILE_ROWS]
    cdef Py_ssize_t r, i, n_padded = tile_vectors(n_rows) * LANES
    cdef float* out
    cdef double mean, factor
    cdef vec value, farthest = splat(<float>FARTHEST)
    n_rows = min(n_rows, <Py_ssize_t>TILE_ROWS)
    for r in range(n_padded):
        starts[r] = inputs + rows[r if r < n_rows else 0] * n_inputs
    for i in range(n_inputs):
        out = <float*>(tile + i * TILE)
        # Centred in float64, so that a column near 1e9 keeps its digits.
        mean, factor = center[i], 1 / scale[i]
        for r in range(n_padded):
            out[r] = <float>((starts[r][i] - mean) * factor)
        for r in range(i * TILE, i * TILE + n_padded // LANES):
            value = at_most(at_least(tile[r], -farthest), farthest)
            tile[r] = if_greater(vec_abs(value), splat(-1), value, splat(0))


cdef void pack_tile_of(
    Inputs inputs, const double* table, const int32_t* rows, Py_ssize_t n_rows,
    const double* center, const double* scale, const double* knots, vec* tile,
) noexcept nogil:
    """`pack_tile`, for `inputs` that are not standard."""
    cdef const double* starts[TILE_ROWS]
    cdef Py_ssize_t r, n_padded = tile_vectors(n_rows) * LANES
    for r in range(n_padded):
        starts[r] = table + rows[r if r < n_rows else 0] * inputs.n_columns
    pack_rows(inputs, starts, n_padded, center, scale, knots, <float*>tile, TILE_ROWS)


cdef void describe_columns(
    const double* table, Py_ssize_t row_step, Py_ssize_t n_columns,
    const int32_t* rows, const double* weights, Py_ssize_t n_rows,
    bint leave_dummies, double* center, double* scale,
) noexcept nogil:
    """The weighted mean and standard deviation of up to COLUMN_BLOCK columns, ignoring missing values.

    A constant column gets an infinite scale, so that a value never seen in training has no effect.
    A 0/1 column keeps a scale of 1 if `leave_dummies`: scaling would let a rare level escape the decay.
    """
    cdef double origin[COLUMN_BLOCK]
    cdef double total[COLUMN_BLOCK]
    cdef double first[COLUMN_BLOCK]
    cdef double second[COLUMN_BLOCK]
    cdef double other[COLUMN_BLOCK]
    cdef const double* row
    cdef double value, gap, weight, variance
    cdef Py_ssize_t r, i
    for i in range(n_columns):
        # Sums are taken about a value of the column itself, so that the variance does not cancel.
        origin[i] = total[i] = first[i] = second[i] = other[i] = 0
        for r in range(n_rows):
            value = table[rows[r] * row_step + i]
            if value == value:
                origin[i] = value
                break
    for r in range(n_rows):
        row = table + rows[r] * row_step
        weight = weights[r]
        for i in range(n_columns):
            value = row[i] if row[i] == row[i] else origin[i]
            gap = value - origin[i]
            total[i] += weight if row[i] == row[i] else 0
            first[i] += weight * gap
            second[i] += weight * gap * gap
            other[i] += fabs(value * (value - 1))
    for i in range(n_columns):
        gap = first[i] / total[i] if total[i] > 0 else 0
        variance = second[i] / total[i] - gap * gap if total[i] > 0 else 0
        center[i] = origin[i] + gap
        scale[i] = INFINITY if variance <= 0 else 1 if leave_dummies and other[i] == 0 else sqrt(variance)


@cython.final
cdef class Sample(Packing):
    """One resample of a table, packed: its distinct rows, standardised, with their counts as weights.

    `table` is (n, n_inputs) with NaN for missing. `targets`, `weights` and `copies` (from `find_copies`)
    are (n,); targets are class numbers, or values if `n_classes` is 0. `stop` is the stop flag.

    With `inputs`, the table has their columns, and `order` (n_columns, n) sorts each, with missing cells last.
    """

    cdef const double[:, ::1] table
    cdef const double[::1] table_targets, table_weights
    cdef const int32_t[::1] copies
    cdef const uint8_t[::1] stop
    cdef Inputs inputs
    cdef const int32_t[:, ::1] order
    cdef Tally tally
    cdef int32_t* sorted_rows  # the drawn ones, by one column
    cdef int32_t* slots  # per table row: 1 + the packed row that holds its copies, while packing

    cdef readonly Py_ssize_t n_inputs, n_knots, n_classes
    cdef Py_ssize_t capacity  # in tiles
    cdef Link link
    cdef readonly double total  # weight of all draws: the n by which the decay is divided
    # The targets' variance over their squared mean, under a log link. The decay is multiplied by it, as it would be if
    # the deviance were scaled to a likelihood.
    cdef readonly double dispersion
    # What is packed, and its transform.
    cdef bint is_packed, has_tiles, has_cells
    cdef uint64_t packing  # changes whenever the rows or their weights do
    cdef int32_t* counts
    cdef int32_t* basis
    cdef double* factors
    cdef double* center
    cdef double* scale
    cdef double* knots
    # Per packed row.
    cdef int32_t* rows
    cdef double* drawn_weights
    cdef float* cells
    cdef vec* spare_tile
    cdef double* class_weights  # the sum of `weights` in each class
    cdef double lightest  # the least positive entry of `weights`

    def __cinit__(
        self,
        const double[:, ::1] table not None,
        const double[::1] targets not None,
        const double[::1] weights not None,
        const int32_t[::1] copies not None,
        int n_classes,
        const uint8_t[::1] stop not None,
        Inputs inputs=None,
        const int32_t[:, ::1] order=None,
        Link link=IDENTITY,
    ):
        cdef Py_ssize_t row, n = table.shape[0]
        require(0 < n < 1 << 30 and table.shape[1] > 0, "the table is empty or too long")
        require(n_classes == 0 or n_classes >= 2, "n_classes must be 0 or at least 2")
        require_size("targets", targets.shape[0], n)
        require_size("weights", weights.shape[0], n)
        require_size("copies", copies.shape[0], n)
        require_size("stop", stop.shape[0], 1)
        require_indices("copies", copies, n)
        for row in range(n if n_classes else 0):
            require(0 <= targets[row] <= n_classes - 1, "a target is not a class number")
        self.table, self.table_targets, self.table_weights = table, targets, weights
        self.copies, self.stop, self.link, self.dispersion = copies, stop, link, 1
        self.n_inputs, self.n_classes, self.capacity = table.shape[1], n_classes, ceil_div(n, TILE_ROWS)

        self.n_cells = self.n_inputs
        if inputs is not None:
            self.take_inputs(inputs, order)
        self.basis, self.knots = self.arena.integers(n), self.arena.doubles(self.n_knots)
        self.slots = self.arena.integers(n)
        self.counts, self.factors = self.arena.integers(n), self.arena.doubles(n_classes)
        self.center, self.scale = self.arena.doubles(self.n_inputs + 1), self.arena.doubles(self.n_inputs + 1)
        self.rows = self.arena.integers(n)
        self.drawn_weights = self.arena.doubles(n)
        # The tiles and the cells are each filled only if a trainer reads them, and until then take no memory.
        self.make_room(n, 1, n_classes)
        if n * self.n_cells <= MOST_KEPT_CELLS:
            self.cells = <float*>self.arena.take(n * self.n_cells, sizeof(float))
            self.spare_tile = self.arena.vectors(self.n_cells * TILE)
        self.class_weights = self.arena.doubles(n_classes)

    cdef int take_inputs(self, Inputs inputs, const int32_t[:, ::1] order) except -1:
        cdef Py_ssize_t n = self.table.shape[0], c
        require(order is not None, "inputs need the order of each column")
        require_size("table", self.table.shape[1], inputs.n_columns)
        require_shape("order", order.shape, inputs.n_columns, n)
        for c in range(inputs.n_columns):
            require_indices("order", order[c], n)
        self.inputs, self.order = inputs, order
        self.n_inputs, self.n_knots, self.n_cells = inputs.n_inputs, inputs.n_knots, inputs.n_dense + inputs.n_lookups
        self.tally = Tally(0, self.arena.doubles(n), self.arena.doubles(n), self.arena.doubles(n), 0, 0)
        self.sorted_rows = self.arena.integers(n)
        return 0

    def load(
        self, const int32_t[::1] counts not None, const double[::1] factors not None,
        double[::1] center not None, double[::1] scale not None,
        double[::1] knots=None, const int32_t[::1] basis=None,
    ):
        """Pack the rows with a positive count, and multiply each class's weight by its entry of `factors`.

        `center`, `scale` (n_inputs + 1,) and `knots` receive the transform, which is learnt from the rows
        with the counts `basis`, if those are given.
        """
        basis, knots = counts if basis is None else basis, np.empty(self.n_knots) if knots is None else knots
        require_size("basis", basis.shape[0], self.table.shape[0])
        require_size("knots", knots.shape[0], self.n_knots)
        require_size("counts", counts.shape[0], self.table.shape[0])
        require_size("factors", factors.shape[0], self.n_classes)
        require_size("center", center.shape[0], self.n_inputs + 1)
        require_size("scale", scale.shape[0], self.n_inputs + 1)
        with nogil:
            self.hold(&counts[0], &basis[0], &factors[0], False)
            self.read_transform(&center[0], &scale[0], &knots[0])

    def read(self, int32_t[::1] rows not None, float[::1] targets not None, float[::1] weights not None):
        """Write each packed row's number in the table, target and weight, each (n_rows,)."""
        require_size("rows", rows.shape[0], self.n_rows)
        require_size("targets", targets.shape[0], self.n_rows)
        require_size("weights", weights.shape[0], self.n_rows)
        memcpy(&rows[0], self.rows, self.n_rows * sizeof(int32_t))
        memcpy(&targets[0], self.targets, self.n_rows * sizeof(float))
        memcpy(&weights[0], self.weights, self.n_rows * sizeof(float))

    cdef void collect(self, const int32_t* counts) noexcept nogil:
        """List the distinct drawn rows. Their order depends on the drawn rows alone, or it would leak."""
        cdef const int32_t* copies = &self.copies[0]
        cdef const double* weights = &self.table_weights[0]
        cdef Py_ssize_t row, r, n_drawn = 0, n_rows = 0
        cdef int32_t slot
        # With no branch here: whether a row was drawn cannot be predicted.
        for row in range(self.table.shape[0]):
            self.rows[n_drawn] = <int32_t>row
            n_drawn += (counts[row] > 0) & (weights[row] > 0)
        self.total = 0
        for r in range(n_drawn):
            row = self.rows[r]
            slot = self.slots[copies[row]] - 1
            if slot < 0:
                slot = <int32_t>n_rows
                n_rows += 1
                self.slots[copies[row]] = slot + 1
                self.rows[slot], self.draws[slot], self.drawn_weights[slot] = <int32_t>row, 0, 0
            self.draws[slot] += min(counts[row], INT32_MAX - self.draws[slot])
            self.drawn_weights[slot] += counts[row] * weights[row]
            self.total += counts[row] * weights[row]
        for r in range(n_rows):
            self.slots[copies[self.rows[r]]] = 0
        self.n_rows = n_rows

    cdef int hold(
        self, const int32_t* counts, const int32_t* basis, const double* factors, bint by_row
    ) except -1 nogil:
        """`load`, as `cells` or as `tiles`. What is packed already is not packed again, so many specs can share it."""
        cdef Py_ssize_t size = self.table.shape[0] * sizeof(int32_t), r
        if not self.is_packed or memcmp(counts, self.counts, size) or memcmp(basis, self.basis, size):
            self.is_packed = self.has_tiles = self.has_cells = False  # They stay so if the packing is cancelled.
            self.collect(basis)
            self.learn()
            if basis != counts:
                self.collect(counts)
            for r in range(self.n_rows):
                (<float*>self.targets)[r] = self.packed_target(
                    self.table_targets[self.rows[r]], self.center[self.n_inputs], self.scale[self.n_inputs]
                )
            memcpy(self.counts, counts, size)
            memcpy(self.basis, basis, size)
        if not self.is_packed or memcmp(factors, self.factors, self.n_classes * sizeof(double)):
            self.apply_class_mix(factors)
            memcpy(self.factors, factors, self.n_classes * sizeof(double))
            self.is_packed, self.packing = True, self.packing + 1
        if by_row and not self.has_cells and self.cells != NULL:
            self.pack_cells()
        if not by_row and not self.has_tiles:
            self.pack_tiles()
        return 0

    cdef inline float packed_target(self, double target, double center, double scale) noexcept nogil:
        """`center` and `scale` are those of the outputs."""
        return <float>(target * exp(-center)) if self.link == LOG else standardised(target, center, scale)

    cdef void read_transform(self, double* center, double* scale, double* knots) noexcept nogil:
        memcpy(center, self.center, (self.n_inputs + 1) * sizeof(double))
        memcpy(scale, self.scale, (self.n_inputs + 1) * sizeof(double))
        memcpy(knots, self.knots, self.n_knots * sizeof(double))

    cdef int learn(self) except -1 nogil:
        cdef Py_ssize_t d = self.n_inputs, block, start
        for block in range(ceil_div(d, COLUMN_BLOCK) if self.inputs is None else 0):
            poll(&self.stop[0])
            start = block * COLUMN_BLOCK
            describe_columns(
                &self.table[0, start], d, min(d - start, <Py_ssize_t>COLUMN_BLOCK), self.rows, self.drawn_weights,
                self.n_rows, True, self.center + start, self.scale + start,
            )
        self.center[d], self.scale[d] = 0, 1
        if self.n_classes == 0 and self.link != HAZARD:
            describe_columns(
                &self.table_targets[0], 1, 1, self.rows, self.drawn_weights, self.n_rows, False,
                self.center + d, self.scale + d,
            )
        if self.link == LOG:
            self.center[d] = max(self.center[d], 1e-300)
            self.dispersion = (self.scale[d] / self.center[d]) ** 2 if isfinite(self.scale[d]) else 1
            self.center[d], self.scale[d] = log(self.center[d]), 1
        return 0 if self.inputs is None else self.learn_inputs()

    cdef int learn_inputs(self) except -1 nogil:
        cdef double low = INFINITY, high = -INFINITY, mean, reach
        cdef Py_ssize_t c, r
        for r in range(self.n_rows):
            self.slots[self.rows[r]] = <int32_t>r + 1
            low, high = min(low, self.table_targets[self.rows[r]]), max(high, self.table_targets[self.rows[r]])
        # A tail begins three standard deviations out.
        mean, reach = self.center[self.n_inputs], 3 * self.scale[self.n_inputs] if self.n_classes == 0 else INFINITY
        self.knots[self.n_knots - 2] = low - max(TARGET_MARGIN * (high - low), mean - reach - low)
        self.knots[self.n_knots - 1] = high + max(TARGET_MARGIN * (high - low), high - mean - reach)
        if self.link != IDENTITY:  # The outcome has limits of its own.
            self.knots[self.n_knots - 2], self.knots[self.n_knots - 1] = -FARTHEST, FARTHEST
        for c in range(self.inputs.n_columns):
            if not read_flag(&self.stop[0]):
                self.count_values(c)
                self.inputs.learn(c, &self.tally, self.center, self.scale, self.knots)
        for r in range(self.n_rows):
            self.slots[self.rows[r]] = 0
        return poll(&self.stop[0])

    cdef void count_values(self, Py_ssize_t c) noexcept nogil:
        """The table was sorted once, so no resample needs to be."""
        cdef const int32_t* order = &self.order[c, 0]
        cdef Tally tally = self.tally
        cdef const double* column = &self.table[0, c]
        cdef const double* drawn_weights = self.drawn_weights
        cdef const int32_t* slots = self.slots
        cdef const int32_t* draws = self.draws
        cdef int32_t* drawn = self.sorted_rows
        cdef Py_ssize_t step = self.table.shape[1], n_drawn = 0, last = -1, i, r
        cdef double value, previous = NAN, weight = 0, count = 0, is_repeat
        # With no branches here: neither which rows were drawn nor which values repeat can be predicted.
        for i in range(self.table.shape[0]):
            drawn[n_drawn] = order[i]
            n_drawn += slots[order[i]] > 0
        tally.present = tally.missing = 0
        for i in range(n_drawn):
            value, r = column[drawn[i] * step], slots[drawn[i]] - 1
            if value != value:
                tally.missing += drawn_weights[r]
                continue
            last, is_repeat, previous = last + (value != previous), value == previous, value
            weight, count = is_repeat * weight + drawn_weights[r], is_repeat * count + draws[r]
            tally.values[last], tally.weights[last], tally.draws[last] = value, weight, count
            tally.present += drawn_weights[r]
        tally.n_values = last + 1
        self.tally = tally

    cdef int pack_tile(self, Py_ssize_t tile, vec* out) except -1 nogil:
        cdef const double* table = &self.table[0, 0]
        cdef Py_ssize_t start = tile * TILE_ROWS
        if self.inputs is None:
            pack_tile(table, self.n_inputs, self.rows + start, self.n_rows - start, self.center, self.scale, out)
        else:
            pack_tile_of(
                self.inputs, table, self.rows + start, self.n_rows - start, self.center, self.scale, self.knots, out
            )
        return poll(&self.stop[0])

    cdef int pack_tiles(self) except -1 nogil:
        cdef Py_ssize_t tile
        for tile in range(self.n_tiles()):
            self.pack_tile(tile, self.tile_inputs(tile))
        self.has_tiles = True
        return 0

    cdef int pack_cells(self) except -1 nogil:
        """By way of a tile, as packing is quicker a column at a time."""
        cdef Py_ssize_t tile, start
        for tile in range(self.n_tiles()):
            start = tile * TILE_ROWS
            self.pack_tile(tile, self.spare_tile)
            transpose(
                <float*>self.spare_tile, TILE_ROWS, self.n_cells, min(self.n_rows - start, <Py_ssize_t>TILE_ROWS),
                self.cells + start * self.n_cells, self.n_cells,
            )
        self.has_cells = True
        return 0

    cdef inline void read_row(self, Py_ssize_t r, float* cells) noexcept nogil:
        cdef const double* row = &self.table[self.rows[r], 0]
        cdef Py_ssize_t i
        if self.has_cells:
            memcpy(cells, self.cells + r * self.n_cells, self.n_cells * sizeof(float))
        elif self.inputs is not None:
            self.inputs.pack(row, self.center, self.scale, self.knots, cells, 1)
        else:
            for i in range(self.n_cells):
                cells[i] = standardised(row[i], self.center[i], self.scale[i]) if row[i] == row[i] else 0

    cdef void apply_class_mix(self, const double* factors) noexcept nogil:
        cdef float* weights = <float*>self.weights
        cdef double weight, lightest = INFINITY, share = 1 / self.total
        cdef Py_ssize_t r, target
        memset(self.class_weights, 0, self.n_classes * sizeof(double))
        for r in range(self.n_rows):
            weight = self.drawn_weights[r] * share
            if self.n_classes:
                target = <Py_ssize_t>self.table_targets[self.rows[r]]
                weight *= factors[target]
                self.class_weights[target] += weight
            weights[r] = <float>weight
            lightest = weight if 0 < weight < lightest else lightest
        self.lightest, self.totals[0] = lightest, splat(<float>(self.total / self.dispersion))
        for target in range(self.n_classes):
            self.priors[target] = splat(<float>self.class_weights[target])
        for r in range(self.n_rows, self.n_tiles() * TILE_ROWS):
            weights[r] = (<float*>self.targets)[r] = 0
