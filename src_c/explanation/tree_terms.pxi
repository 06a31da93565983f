# One set of boosted trees, whose leaves are shared out among the columns that lead to them.

cdef enum:
    # The rows that go through a tree together, so that no choice of side is a branch.
    TREE_ROWS = 32


@cython.final
cdef class CountedTrees:
    """One fit of `Trees`, and the share of the `background` (n_rows, n_columns) that each split sends left.

    Within a tree, the splits are numbered first and then the leaves.
    """

    cdef Arena arena
    cdef const int16_t[:, :, ::1] splits, left_levels
    cdef const double[:, ::1] thresholds, leaves
    cdef Py_ssize_t n_trees, n_splits, n_columns, n_outputs
    cdef double* left_shares

    def __cinit__(
        self, const int16_t[:, :, ::1] splits not None, const double[:, ::1] thresholds not None,
        const int16_t[:, :, ::1] left_levels not None, const double[:, ::1] leaves not None,
        const double[:, ::1] background not None, Py_ssize_t n_outputs,
    ):
        cdef Py_ssize_t n_splits = splits.shape[1], tree, node, side, r
        cdef bint left
        self.n_trees, self.n_splits, self.n_columns = splits.shape[0], n_splits, background.shape[1]
        require(splits.shape[2] == 4 and n_splits > 0 and n_outputs > 0, "the trees are empty")
        require_shape("thresholds", thresholds.shape, self.n_trees, n_splits)
        require_shape("left_levels", left_levels.shape, self.n_trees, n_splits)
        require_shape("leaves", leaves.shape, self.n_trees, n_splits + 1)
        for tree in range(self.n_trees):
            for node in range(n_splits):
                for side in range(2, 4):
                    # A child comes after its parent, so every walk ends.
                    require(
                        -n_splits - 1 <= splits[tree, node, side] < 0 or node < splits[tree, node, side] < n_splits,
                        "a tree has a child that is out of range",
                    )
                require(0 <= splits[tree, node, 0] < self.n_columns, "a tree has a column that is out of range")
        self.splits, self.thresholds, self.left_levels, self.leaves = splits, thresholds, left_levels, leaves
        self.arena, self.n_outputs = Arena(), n_outputs
        self.left_shares = self.arena.doubles(self.n_trees * n_splits)
        cdef double* visits = self.arena.doubles(n_splits)
        cdef double* shares
        with nogil:
            for tree in range(self.n_trees):
                shares = self.left_shares + tree * n_splits
                memset(visits, 0, n_splits * sizeof(double))
                for r in range(background.shape[0]):
                    node = 0
                    while node < n_splits:
                        left = self.goes_left(tree, node, background[r, splits[tree, node, 0]])
                        visits[node] += 1
                        shares[node] += left
                        node = self.child(tree, node, left)
                for node in range(n_splits):
                    shares[node] = shares[node] / visits[node] if visits[node] else 0.5

    cdef inline bint goes_left(self, Py_ssize_t tree, Py_ssize_t node, double value) noexcept nogil:
        cdef Py_ssize_t i
        if self.left_levels.shape[2] and self.left_levels[tree, node, 0] >= 0:
            for i in range(self.left_levels.shape[2] if value >= 0 else 0):
                if self.left_levels[tree, node, i] == value:
                    return True
            return False
        return (value <= self.thresholds[tree, node]) | ((value != value) & (self.splits[tree, node, 1] != 0))

    cdef inline Py_ssize_t child(self, Py_ssize_t tree, Py_ssize_t node, bint left) noexcept nogil:
        cdef Py_ssize_t child = self.splits[tree, node, 3 - left]
        return child if child >= 0 else self.n_splits + ~child

    cdef void weigh(self, Py_ssize_t tree, double* reach, double* means) noexcept nogil:
        """Each node's share of the background, or -1 if nothing leads to it, and the mean of the leaves below it."""
        cdef const double* shares = self.left_shares + tree * self.n_splits
        cdef Py_ssize_t node, left, right
        for node in range(2 * self.n_splits + 1):
            reach[node] = -1 if node else 1
        for node in range(self.n_splits):
            if reach[node] >= 0:
                reach[self.child(tree, node, True)] = reach[node] * shares[node]
                reach[self.child(tree, node, False)] = reach[node] * (1 - shares[node])
        memcpy(means + self.n_splits, &self.leaves[tree, 0], (self.n_splits + 1) * sizeof(double))
        for node in range(self.n_splits - 1, -1, -1):
            left, right = self.child(tree, node, True), self.child(tree, node, False)
            means[node] = means[right] + shares[node] * (means[left] - means[right])

    def add_terms(
        self, const double[:, ::1] columns not None, double[::1] mean not None, double[:, :, ::1] out not None
    ):
        """Add the outputs' `mean`, and to `out` (n_outputs, n_columns, n_rows) each column's part of the rest.

        `columns` is (n_columns, n_rows). A split gets the mean of two changes that following the row there makes: with
        the splits above it followed and those below averaged over, and the other way round.
        """
        cdef Py_ssize_t n_rows = columns.shape[1], n_nodes = 2 * self.n_splits + 1
        cdef Py_ssize_t tree, node, first, n, r, left, right, c
        require_size("columns", columns.shape[0], self.n_columns)
        require_size("mean", mean.shape[0], self.n_outputs)
        require_shape("out", out.shape, self.n_outputs, self.n_columns)
        require_size("out", out.shape[2], n_rows)
        cdef Arena arena = Arena()
        cdef double* reach = arena.doubles(n_nodes)
        cdef double* means = arena.doubles(n_nodes)
        # For each node and row: whether it would go left, whether it gets there, and the leaf that it would end in.
        cdef double* lefts = arena.doubles(n_nodes * TREE_ROWS)
        cdef double* there = arena.doubles(n_nodes * TREE_ROWS)
        cdef double* ends = arena.doubles(n_nodes * TREE_ROWS)
        cdef double* total
        cdef double share, gap, goes, on_left, on_right
        with nogil:
            for r in range(TREE_ROWS):
                there[r] = 1
            for tree in range(self.n_trees):
                self.weigh(tree, reach, means)
                mean[tree % self.n_outputs] += means[0]
                for r in range(self.n_splits * TREE_ROWS, n_nodes * TREE_ROWS):
                    ends[r] = means[r // TREE_ROWS]
                first = 0
                while first < n_rows:
                    n = min(n_rows - first, <Py_ssize_t>TREE_ROWS)
                    for node in range(self.n_splits):
                        left, right = self.child(tree, node, True), self.child(tree, node, False)
                        c = self.splits[tree, node, 0]
                        for r in range(n if reach[node] >= 0 else 0):
                            goes = lefts[node * TREE_ROWS + r] = self.goes_left(tree, node, columns[c, first + r])
                            there[left * TREE_ROWS + r] = there[node * TREE_ROWS + r] * goes
                            there[right * TREE_ROWS + r] = there[node * TREE_ROWS + r] * (1 - goes)
                    for node in range(self.n_splits - 1, -1, -1):
                        left, right = self.child(tree, node, True), self.child(tree, node, False)
                        share, gap = self.left_shares[tree * self.n_splits + node], means[left] - means[right]
                        total = &out[tree % self.n_outputs, self.splits[tree, node, 0], first]
                        for r in range(n if reach[node] >= 0 else 0):
                            goes = lefts[node * TREE_ROWS + r]
                            on_left, on_right = ends[left * TREE_ROWS + r], ends[right * TREE_ROWS + r]
                            ends[node * TREE_ROWS + r] = goes * on_left + (1 - goes) * on_right
                            total[r] += 0.5 * (goes - share) * (
                                there[node * TREE_ROWS + r] * gap + reach[node] * (on_left - on_right)
                            )
                    first += n

    def swaps(
        self, const double[:, ::1] table not None, const int32_t[::1] columns not None,
        const double[:, ::1] others not None, double[:, :, ::1] out not None,
    ):
        """As `TabledNetwork.swaps`, where `columns` never fall. A version is followed from where it parts."""
        cdef Py_ssize_t n_swaps = columns.shape[0], tree, node, other, r, c, k, n_parted, output
        cdef bint left
        require_size("table", table.shape[1], self.n_columns)
        require_indices("columns", columns, self.n_columns)
        require_shape("others", others.shape, table.shape[0], n_swaps)
        require_shape("out", out.shape, table.shape[0], n_swaps + 1)
        require_size("out", out.shape[2], self.n_outputs)
        cdef Arena arena = Arena()
        cdef int32_t* starts = arena.integers(self.n_columns + 1)
        cdef int32_t* ends = arena.integers(n_swaps)  # the leaf of a version that has parted from the row, or 0
        cdef int32_t* parted = arena.integers(n_swaps)
        for k in range(n_swaps):
            require(k == 0 or columns[k - 1] <= columns[k], "columns must be in order")
            starts[columns[k] + 1] += 1
        for c in range(self.n_columns):
            starts[c + 1] += starts[c]
        out[...] = 0
        with nogil:
            for r in range(table.shape[0]):
                for tree in range(self.n_trees):
                    node, n_parted, output = 0, 0, tree % self.n_outputs
                    while node < self.n_splits:
                        c = self.splits[tree, node, 0]
                        left = self.goes_left(tree, node, table[r, c])
                        for k in range(starts[c], starts[c + 1]):
                            if not ends[k] and self.goes_left(tree, node, others[r, k]) != left:
                                other = self.child(tree, node, not left)
                                ends[k] = <int32_t>self.leaf(tree, other, &table[r, 0], c, others[r, k])
                                parted[n_parted] = <int32_t>k
                                n_parted += 1
                        node = self.child(tree, node, left)
                    out[r, 0, output] += self.leaves[tree, node - self.n_splits]
                    for k in parted[:n_parted]:
                        out[r, k + 1, output] += (
                            self.leaves[tree, ends[k] - self.n_splits] - self.leaves[tree, node - self.n_splits]
                        )
                        ends[k] = 0
                for k in range(n_swaps):
                    for output in range(self.n_outputs):
                        out[r, k + 1, output] += out[r, 0, output]

    cdef inline Py_ssize_t leaf(
        self, Py_ssize_t tree, Py_ssize_t node, const double* row, Py_ssize_t swapped, double value
    ) noexcept nogil:
        cdef Py_ssize_t c
        while node < self.n_splits:
            c = self.splits[tree, node, 0]
            node = self.child(tree, node, self.goes_left(tree, node, value if c == swapped else row[c]))
        return node
