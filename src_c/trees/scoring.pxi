# Running boosted trees: on the rows of a table, and on a single row. Both add the leaves in the same order.

@cython.final
cdef class TreeScorer(Trees):
    def outputs(
        self, const double[:, ::1] table not None, const int32_t[::1] counts not None, double[:, ::1] out not None,
        const uint8_t[::1] stop not None,
    ):
        """Write to `out` (n_rows, n_outputs), but for the rows whose `counts` are 0."""
        cdef Py_ssize_t row = 0, n_rows, r, k
        cdef const double* rows[SET_ROWS]
        cdef double* outs[SET_ROWS]
        require_size("table", table.shape[1], self.n_columns)
        require_size("counts", counts.shape[0], table.shape[0])
        require_shape("out", out.shape, table.shape[0], self.n_outputs)
        require_size("stop", stop.shape[0], 1)
        if table.shape[0] == 0:
            return
        cdef TreeBlock block = TreeBlock(self)
        cdef uint8_t* leaves = block.new_leaves()
        cdef double* totals = block.arena.doubles(SET_ROWS * self.n_outputs)
        with nogil:
            while row < table.shape[0]:
                poll(&stop[0])
                n_rows = 0
                while row < table.shape[0] and n_rows < SET_ROWS:
                    rows[n_rows], outs[n_rows] = &table[row, 0], &out[row, 0]
                    n_rows += counts[row] != 0
                    row += 1
                if n_rows:
                    block.run(rows, n_rows, leaves, totals)
                for k in range(self.n_outputs):
                    for r in range(n_rows):
                        outs[r][k] = totals[r * self.n_outputs + k]

    def children(self):
        """As `Trees.link` gives them, with 0 for padding."""
        found = np.zeros((self.n_leaves, 2), np.int32)
        cdef int32_t[:, ::1] children = found
        self.link(&children[0, 0])
        return found


cdef struct Step:
    int32_t input
    int32_t highest
    int32_t children[2]


@cython.final
cdef class TreeWalker(Trees):
    """For a single row, which would leave the vectors of `TreeScorer` all but empty. For one thread at a time."""

    cdef Step* steps
    cdef uint8_t* bins
    cdef int32_t* nodes  # where each tree's walk has got to
    cdef int32_t* walking  # the trees whose walks go on

    def __cinit__(self, arrays):
        cdef Arena arena = Arena()
        cdef int32_t* children = arena.integers(2 * self.n_leaves)
        cdef Py_ssize_t leaf
        self.steps = <Step*>self.arena.take(self.n_leaves, sizeof(Step))
        self.bins = <uint8_t*>self.arena.take(self.n_inputs, 1)
        self.nodes, self.walking = self.arena.integers(self.n_trees), self.arena.integers(self.n_trees)
        self.link(children)
        for leaf in range(self.n_leaves):
            self.steps[leaf].input, self.steps[leaf].highest = self.split_inputs[leaf], self.split_bins[leaf]
            memcpy(self.steps[leaf].children, children + 2 * leaf, 2 * sizeof(int32_t))

    cdef void walk(self, const double* row, double* out) noexcept nogil:
        """All the trees take a step in turn, so that none waits for memory, and no choice of side is a branch."""
        cdef Py_ssize_t n_walking = 0, n_before, tree, i, k
        cdef int32_t* nodes = self.nodes
        cdef int32_t* walking = self.walking
        cdef const Step* step
        cdef double total
        for i in range(self.n_inputs):
            bin_cells(self, i, &row, self.inputs[i].column, 1, self.bins + i)
        for tree in range(self.n_trees):
            nodes[tree], walking[n_walking] = self.steps[self.starts[tree]].children[0], <int32_t>tree
            n_walking += nodes[tree] >= 0
        while n_walking:
            n_before, n_walking = n_walking, 0
            for i in range(n_before):
                tree = walking[n_walking] = walking[i]
                step = self.steps + nodes[tree]
                nodes[tree] = step.children[self.bins[step.input] > step.highest]
                n_walking += nodes[tree] >= 0
        if self.n_outputs == 1:
            total = self.intercepts[0]
            for tree in range(self.n_trees):
                total += self.leaves[~nodes[tree]]
            out[0] = total
            return
        memcpy(out, self.intercepts, self.n_outputs * sizeof(double))
        for tree in range(self.n_trees):
            for k in range(self.width):
                out[self.first_output(tree) + k] += self.leaves[~nodes[tree] * self.width + k]


@cython.final
cdef class TreeRowScorer:
    """Several fits, each given by its arrays, on a single row. For one thread at a time."""

    cdef list walkers

    def __cinit__(self, fits):
        self.walkers = [TreeWalker(arrays) for arrays in fits]

    def outputs(self, const double[:, ::1] table not None, double[:, :, ::1] out not None):
        """Write the outputs for `table`, which has one row, to `out` (n_fits, 1, n_outputs)."""
        cdef TreeWalker walker
        cdef Py_ssize_t b
        require_shape("out", out.shape, len(self.walkers), 1)
        for b, walker in enumerate(self.walkers):
            require_shape("table", table.shape, 1, walker.n_columns)
            require_size("out", out.shape[2], walker.n_outputs)
            walker.walk(&table[0, 0], &out[b, 0, 0])
