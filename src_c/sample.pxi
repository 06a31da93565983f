# Packing: from a table's float64 rows to the float32 tiles of one resample.

cdef enum:
    # Columns whose sums are kept on the stack together, where the compiler knows that nothing aliases them.
    COLUMN_BLOCK = 64

# Far outside any training range, yet small enough that no sum of products overflows float32.
cdef double FARTHEST = 1e15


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


cdef void describe_columns(
    const double* table, Py_ssize_t row_step, Py_ssize_t n_columns,
    const int32_t* rows, const double* weights, Py_ssize_t n_rows,
    bint spare_dummies, double* center, double* scale,
) noexcept nogil:
    """The weighted mean and standard deviation of up to COLUMN_BLOCK columns, ignoring missing values.

    A constant column gets an infinite scale, so that a value never seen in training has no effect.
    A 0/1 column keeps a scale of 1 if `spare_dummies`: scaling would let a rare level escape the decay.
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
        scale[i] = INFINITY if variance <= 0 else 1 if spare_dummies and other[i] == 0 else sqrt(variance)


def find_copies(const double[:, ::1] inputs not None, const double[::1] targets not None, int32_t[::1] out not None):
    """Write to `out` (n_rows,) the first row that has each row's inputs and target."""
    cdef Py_ssize_t n_rows = inputs.shape[0], width = inputs.shape[1] * sizeof(double), row, i, slot
    require_size("targets", targets.shape[0], n_rows)
    require_size("out", out.shape[0], n_rows)
    require(n_rows < 1 << 30 and width > 0, "the table is empty or too long")
    cdef Arena arena = Arena()
    cdef Py_ssize_t n_slots = 2 * n_rows + 1
    cdef int32_t* seen = arena.integers(n_slots)  # a hash table of row + 1
    cdef uint64_t digest, word
    cdef int32_t other
    with nogil:
        for row in range(n_rows):
            memcpy(&digest, &targets[row], sizeof(digest))
            for i in range(inputs.shape[1]):
                memcpy(&word, &inputs[row, i], sizeof(word))
                digest = ((digest ^ (digest >> 29)) + (word ^ (word >> 32))) * 0x9E3779B97F4A7C15ULL
            slot = (digest ^ (digest >> 32)) % <uint64_t>n_slots
            while seen[slot]:
                other = seen[slot] - 1
                if targets[other] == targets[row] and memcmp(&inputs[other, 0], &inputs[row, 0], width) == 0:
                    break
                slot = (slot + 1) % n_slots
            if not seen[slot]:
                seen[slot] = <int32_t>row + 1
            out[row] = seen[slot] - 1


@cython.final
cdef class Sample:
    """One resample of a table, packed: its distinct rows, standardised, with their counts as weights.

    `table` is (n, n_inputs) with NaN for missing. `targets`, `weights` and `copies` (from `find_copies`)
    are (n,); targets are class numbers, or values if `n_classes` is 0. `stop` is the stop flag.
    """

    cdef Arena arena
    cdef const double[:, ::1] table
    cdef const double[::1] table_targets, table_weights
    cdef const int32_t[::1] copies
    cdef const uint8_t[::1] stop
    cdef int32_t* slots  # per table row: 1 + the packed row that holds its copies, while packing

    cdef readonly Py_ssize_t n_inputs, n_classes, n_rows
    cdef Py_ssize_t capacity  # in tiles
    cdef readonly double total  # weight of all draws: the n by which the decay is divided
    # What is packed, and its transform.
    cdef bint is_packed
    cdef int32_t* counts
    cdef double* factors
    cdef double* center
    cdef double* scale
    # Per packed row.
    cdef int32_t* rows
    cdef int32_t* draws
    cdef double* drawn_weights
    # In tiles. `weights` includes the mix and sums to 1; it is 0 in the padding.
    cdef vec* inputs
    cdef vec* targets
    cdef vec* weights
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
        self.copies, self.stop = copies, stop
        self.n_inputs, self.n_classes, self.capacity = table.shape[1], n_classes, ceil_div(n, TILE_ROWS)

        self.arena = Arena()
        self.slots = self.arena.integers(n)
        self.counts, self.factors = self.arena.integers(n), self.arena.doubles(n_classes)
        self.center, self.scale = self.arena.doubles(self.n_inputs + 1), self.arena.doubles(self.n_inputs + 1)
        self.rows = self.arena.integers(n)
        self.draws = self.arena.integers(n)
        self.drawn_weights = self.arena.doubles(n)
        self.inputs = self.arena.vectors(self.capacity * self.n_inputs * TILE)
        self.targets = self.arena.vectors(self.capacity * TILE)
        self.weights = self.arena.vectors(self.capacity * TILE)
        self.class_weights = self.arena.doubles(n_classes)

    def load(
        self, const int32_t[::1] counts not None, const double[::1] factors not None,
        double[::1] center not None, double[::1] scale not None,
    ):
        """Pack the rows with a positive count, and multiply each class's weight by its entry of `factors`.

        `center` and `scale` (n_inputs + 1,) receive the transform.
        """
        require_size("counts", counts.shape[0], self.table.shape[0])
        require_size("factors", factors.shape[0], self.n_classes)
        require_size("center", center.shape[0], self.n_inputs + 1)
        require_size("scale", scale.shape[0], self.n_inputs + 1)
        with nogil:
            self.hold(&counts[0], &factors[0], &center[0], &scale[0])

    def read(self, int32_t[::1] rows not None, float[::1] targets not None, float[::1] weights not None):
        """Write each packed row's number in the table, target and weight, each (n_rows,)."""
        require_size("rows", rows.shape[0], self.n_rows)
        require_size("targets", targets.shape[0], self.n_rows)
        require_size("weights", weights.shape[0], self.n_rows)
        memcpy(&rows[0], self.rows, self.n_rows * sizeof(int32_t))
        memcpy(&targets[0], self.targets, self.n_rows * sizeof(float))
        memcpy(&weights[0], self.weights, self.n_rows * sizeof(float))

    cdef inline Py_ssize_t n_tiles(self) noexcept nogil:
        return ceil_div(self.n_rows, TILE_ROWS)

    cdef inline int n_vectors(self, Py_ssize_t tile) noexcept nogil:
        return tile_vectors(self.n_rows - tile * TILE_ROWS)

    cdef inline vec* tile_inputs(self, Py_ssize_t tile) noexcept nogil:
        return self.inputs + tile * self.n_inputs * TILE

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

    cdef int hold(self, const int32_t* counts, const double* factors, double* center, double* scale) except -1 nogil:
        """`load`. What is packed already is not packed again, which lets many specs share one packing."""
        cdef Py_ssize_t counts_size = self.table.shape[0] * sizeof(int32_t)
        if not self.is_packed or memcmp(counts, self.counts, counts_size):
            self.is_packed = False  # It stays so if the packing is cancelled.
            self.pack(counts, self.center, self.scale)
            memcpy(self.counts, counts, counts_size)
        if not self.is_packed or memcmp(factors, self.factors, self.n_classes * sizeof(double)):
            self.mix(factors)
            memcpy(self.factors, factors, self.n_classes * sizeof(double))
        self.is_packed = True
        memcpy(center, self.center, (self.n_inputs + 1) * sizeof(double))
        memcpy(scale, self.scale, (self.n_inputs + 1) * sizeof(double))
        return 0

    cdef int pack(self, const int32_t* counts, double* center, double* scale) except -1 nogil:
        cdef const double* table = &self.table[0, 0]
        cdef Py_ssize_t d = self.n_inputs, block, start, tile, r
        self.collect(counts)
        for block in range(ceil_div(d, COLUMN_BLOCK)):
            poll(&self.stop[0])
            start = block * COLUMN_BLOCK
            describe_columns(
                table + start, d, min(d - start, <Py_ssize_t>COLUMN_BLOCK), self.rows, self.drawn_weights,
                self.n_rows, True, center + start, scale + start,
            )
        for tile in range(self.n_tiles()):
            poll(&self.stop[0])
            start = tile * TILE_ROWS
            pack_tile(table, d, self.rows + start, self.n_rows - start, center, scale, self.tile_inputs(tile))

        center[d], scale[d] = 0, 1
        if self.n_classes == 0:
            describe_columns(
                &self.table_targets[0], 1, 1, self.rows, self.drawn_weights, self.n_rows, False,
                center + d, scale + d,
            )
        for r in range(self.n_rows):
            (<float*>self.targets)[r] = <float>((self.table_targets[self.rows[r]] - center[d]) / scale[d])
        return 0

    cdef void mix(self, const double* factors) noexcept nogil:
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
        self.lightest = lightest
        for r in range(self.n_rows, self.n_tiles() * TILE_ROWS):
            weights[r] = (<float*>self.targets)[r] = 0
