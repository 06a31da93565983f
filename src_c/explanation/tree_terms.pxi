# One fit of boosted trees, whose leaves are shared out among the columns that lead to them.

cdef extern from "simd/doubles.h" nogil:
    enum: DOUBLE_LANES
    ctypedef double double_vec
    double_vec splat_double(double x)
    double_vec if_flagged(const int8_t* flags, double_vec then, double_vec otherwise)

cdef enum:
    # The rows whose terms are found together, so that no choice of side is a branch.
    TERM_ROWS = 32
    TERM_VECTORS = TERM_ROWS // DOUBLE_LANES


cdef inline void add_split(
    const int8_t* stays, const int8_t* there, double share, double gap, double reach,
    double_vec* lows, const double_vec* highs, double_vec* terms,
) noexcept nogil:
    """Add a split's part to the `terms` of its column, and leave in `lows` what each row would come to from it."""
    cdef double_vec low, high, side, change
    cdef Py_ssize_t v
    for v in range(TERM_VECTORS):
        low, high = lows[v], highs[v]
        side = if_flagged(stays, splat_double(0.5 * (1 - share)), splat_double(-0.5 * share))
        change = if_flagged(there, splat_double(gap), splat_double(0)) + splat_double(reach) * (low - high)
        lows[v], terms[v] = if_flagged(stays, low, high), terms[v] + side * change
        stays, there = stays + DOUBLE_LANES, there + DOUBLE_LANES


cdef Py_ssize_t point_at_rows(
    const double[:, ::1] table, Py_ssize_t first, Py_ssize_t most, const double** rows
) noexcept nogil:
    """At the `most` rows from the `first`, or as many as there are, and return their number."""
    cdef Py_ssize_t r, n = min(most, table.shape[0] - first)
    for r in range(n):
        rows[r] = &table[first + r, 0]
    return n


@cython.final
cdef class CountedTrees(Trees):
    """The trees, and the share of the `background` (n_rows, n_columns) that each split leaves in its parent."""

    cdef double* low_shares

    def __cinit__(self, arrays, const double[:, ::1] background not None):
        cdef Py_ssize_t first = 0, tree, start, leaf, r, n
        cdef const double* rows[SET_ROWS]
        require_size("background", background.shape[1], self.n_columns)
        self.low_shares = self.arena.doubles(self.n_leaves)
        cdef TreeBlock block = TreeBlock(self)
        cdef uint8_t* leaves = block.new_leaves()
        cdef double* outputs = block.arena.doubles(SET_ROWS * self.n_outputs)
        cdef int32_t* visits = block.arena.integers(self.n_leaves)
        cdef int32_t* low
        with nogil:
            while first < background.shape[0]:
                n = point_at_rows(background, first, SET_ROWS, rows)
                block.run(rows, n, leaves, outputs)
                for tree in range(self.n_trees):
                    for r in range(n):
                        visits[self.starts[tree] + leaves[tree * SET_ROWS + r]] += 1
                first += n
            for tree in range(self.n_trees):
                start = self.starts[tree]
                for leaf in range(start + self.sizes[tree] - 1, start, -1):
                    low = visits + start + self.parents[leaf]
                    self.low_shares[leaf] = <double>low[0] / (low[0] + visits[leaf]) if low[0] + visits[leaf] else 0.5
                    low[0] += visits[leaf]

    def add_terms(self, const double[:, ::1] table not None, double[::1] mean not None, double[:, :, ::1] out not None):
        """Add the outputs' `mean`, and to `out` (n_outputs, n_columns, n_rows) each column's part of the rest.

        A split gets the mean of two changes that following the row there makes: with the splits above it followed and
        those below averaged over, and the other way round.
        """
        cdef Py_ssize_t first = 0, tree, i, k, c, r, n
        cdef const double* rows[TERM_ROWS]
        require_size("table", table.shape[1], self.n_columns)
        require_size("mean", mean.shape[0], self.n_outputs)
        require_shape("out", out.shape, self.n_outputs, self.n_columns)
        require_size("out", out.shape[2], table.shape[0])
        cdef Arena arena = Arena()
        cdef uint8_t* bins = <uint8_t*>arena.take(self.n_inputs, TERM_ROWS)
        cdef double* terms = arena.doubles(self.n_outputs * self.n_columns * TERM_ROWS)
        cdef double* means = arena.doubles(self.n_outputs)
        cdef double_vec* ends = <double_vec*>arena.doubles(MOST_LEAVES * TERM_ROWS)
        with nogil:
            while first < table.shape[0]:
                n = point_at_rows(table, first, TERM_ROWS, rows)
                for i in range(self.n_inputs):
                    bin_cells(self, i, rows, self.inputs[i].column, n, bins + i * TERM_ROWS)
                memset(terms, 0, self.n_outputs * self.n_columns * TERM_ROWS * sizeof(double))
                memcpy(means, self.intercepts, self.n_outputs * sizeof(double))
                for tree in range(self.n_trees):
                    k = self.first_output(tree)
                    self.share_out(tree, bins, ends, means + k, <double_vec*>(terms + k * self.n_columns * TERM_ROWS))
                for k in range(self.n_outputs):
                    for c in range(self.n_columns):
                        for r in range(n):
                            out[k, c, first + r] += terms[(k * self.n_columns + c) * TERM_ROWS + r]
                first += n
            for k in range(self.n_outputs):
                mean[k] += means[k]

    cdef void share_out(
        self, Py_ssize_t tree, const uint8_t* bins, double_vec* ends, double* mean, double_vec* terms
    ) noexcept nogil:
        """`ends` (MOST_LEAVES, TERM_ROWS) is room for the value that each row would come to from each node."""
        cdef Py_ssize_t start = self.starts[tree], size = self.sizes[tree], leaf, parent, k, r
        # For each split and row: -1 if it would stay in the parent, and -1 if it gets there.
        cdef int8_t stays[MOST_LEAVES][TERM_ROWS]
        cdef int8_t there[MOST_LEAVES][TERM_ROWS]
        cdef uint8_t leaves[TERM_ROWS]
        # For each split and each leaf: its share of the background; and the mean of the leaves below.
        cdef double split_reach[MOST_LEAVES]
        cdef double reach[MOST_LEAVES]
        cdef double means[MOST_LEAVES]
        cdef const uint8_t* cells
        cdef uint8_t highest, number
        cdef double share, gap
        reach[0] = 1
        memset(leaves, 0, TERM_ROWS)
        for leaf in range(1, size):
            parent, share = self.parents[start + leaf], self.low_shares[start + leaf]
            split_reach[leaf], reach[leaf] = reach[parent], reach[parent] * (1 - share)
            reach[parent] *= share
            cells, highest = bins + self.split_inputs[start + leaf] * TERM_ROWS, self.split_bins[start + leaf]
            number = <uint8_t>parent
            for r in range(TERM_ROWS):
                stays[leaf][r], there[leaf][r] = -(cells[r] <= highest), -(leaves[r] == number)
                leaves[r] = <uint8_t>leaf if there[leaf][r] < stays[leaf][r] else leaves[r]
        for k in range(self.width):
            for leaf in range(size):
                means[leaf] = self.leaves[(start + leaf) * self.width + k]
                for r in range(TERM_VECTORS):
                    ends[leaf * TERM_VECTORS + r] = splat_double(means[leaf])
            for leaf in range(size - 1, 0, -1):
                parent, share = self.parents[start + leaf], self.low_shares[start + leaf]
                gap = means[parent] - means[leaf]
                means[parent] = means[leaf] + share * gap
                add_split(
                    stays[leaf], there[leaf], share, gap, split_reach[leaf],
                    ends + parent * TERM_VECTORS, ends + leaf * TERM_VECTORS,
                    terms + (k * self.n_columns + self.inputs[self.split_inputs[start + leaf]].column) * TERM_VECTORS,
                )
            mean[k] += means[0]

    def swaps(
        self, const double[:, ::1] table not None, const int32_t[::1] columns not None,
        const double[:, ::1] others not None, double[:, :, ::1] out not None,
    ):
        """As `TabledNetwork.swaps`, where `columns` never fall. A swap runs only the trees that split on its column."""
        cdef Py_ssize_t n_swaps = columns.shape[0], k
        require_size("table", table.shape[1], self.n_columns)
        require_indices("columns", columns, self.n_columns)
        require_shape("others", others.shape, table.shape[0], n_swaps)
        require_shape("out", out.shape, table.shape[0], n_swaps + 1)
        require_size("out", out.shape[2], self.n_outputs)
        for k in range(1, n_swaps):
            require(columns[k - 1] <= columns[k], "columns must be in order")
        TreeSwaps(self).write(table, columns, others, out)
