# One fit of boosted trees, as the arrays that `fastboot._backend.Trees` describes.

from libc.float cimport DBL_MAX

cdef extern from "simd/bytes.h" nogil:
    enum: BYTE_LANES
    ctypedef uint8_t byte_vec
    byte_vec after_split(byte_vec leaves, uint8_t parent, byte_vec bins, uint8_t highest, uint8_t leaf)

cdef enum:
    # No bin is higher, so a split at this one is only padding.
    LAST_BIN = 255
    MOST_LEAVES = 256
    # Rows that go through a tree together.
    TREE_ROWS = 256
    TREE_VECTORS = TREE_ROWS // BYTE_LANES
    # Cells that are binned together.
    BINNED_CELLS = 64

cdef struct TreeInput:
    int32_t column
    int32_t missing_bin
    int32_t first_level  # in `level_bins`, where an unknown level comes before the others
    int32_t n_levels  # with that one; 0 for a number


cdef inline int level_number(double value, int n_levels) noexcept nogil:
    """Its place among an input's `n_levels`, or `n_levels` if it is missing."""
    return <int>value + 1 if 0 <= value < n_levels - 1 else 0 if value == value else n_levels


cdef int require_inputs(const int32_t[:, ::1] inputs, Py_ssize_t n_columns, Py_ssize_t n_level_bins) except -1:
    cdef Py_ssize_t i
    require(inputs.shape[0] > 0 and inputs.shape[1] == 4, "the trees have no inputs")
    for i in range(inputs.shape[0]):
        require(
            0 <= inputs[i, 0] < n_columns and 0 <= inputs[i, 1] <= LAST_BIN
            and 0 <= inputs[i, 2] and 0 <= inputs[i, 3] <= n_level_bins - inputs[i, 2],
            "an input of the trees is out of range",
        )
    return 0


cdef int require_starts(const int32_t[::1] starts, Py_ssize_t n_leaves) except -1:
    cdef Py_ssize_t tree
    require(starts.shape[0] > 1 and starts[0] == 0 and starts[starts.shape[0] - 1] == n_leaves, "there are no trees")
    for tree in range(starts.shape[0] - 1):
        require(0 < <int64_t>starts[tree + 1] - starts[tree] <= MOST_LEAVES, "the size of a tree is out of range")
    return 0


cdef inline void find_leaves(
    const uint8_t* bins, Py_ssize_t input_step, const uint8_t* parents, const int32_t* split_inputs,
    const uint8_t* split_bins, Py_ssize_t n_leaves, uint8_t* out,
) noexcept nogil:
    """For TREE_ROWS rows of training, whose `bins` are aligned: the sets of a `TreeBlock` would not fit for them all.

    Every row meets every split, which on vectors beats a walk.
    """
    cdef byte_vec leaves[TREE_VECTORS]
    cdef const byte_vec* cells
    cdef Py_ssize_t leaf, v
    memset(leaves, 0, TREE_ROWS)
    for leaf in range(1, n_leaves):
        cells = <const byte_vec*>(bins + split_inputs[leaf] * input_step)
        for v in range(TREE_VECTORS):
            leaves[v] = after_split(leaves[v], parents[leaf], cells[v], split_bins[leaf], <uint8_t>leaf)
    memcpy(out, leaves, TREE_ROWS)


cdef class Trees:
    """It checks the arrays. Leaves are numbered through all the trees, and each split as its leaf."""

    cdef Arena arena
    cdef object arrays
    cdef Py_ssize_t n_columns, n_inputs, n_trees, n_leaves, n_outputs, width, edge_step
    cdef const double* edges
    cdef const TreeInput* inputs
    cdef const uint8_t* level_bins
    cdef const double* intercepts
    cdef const int32_t* starts
    cdef const uint8_t* parents
    cdef const int32_t* split_inputs
    cdef const uint8_t* split_bins
    cdef const double* leaves
    cdef int32_t* n_edges  # of each column, and `sizes` the leaves of each tree, without the padding
    cdef int32_t* sizes

    def __cinit__(self, tuple arrays not None, *settings):
        cdef const double[:, ::1] edges, leaves
        cdef const double[::1] intercepts
        cdef const int32_t[:, ::1] inputs
        cdef const int32_t[::1] starts, split_inputs
        cdef const uint8_t[::1] level_bins, parents, split_bins
        cdef Py_ssize_t c, tree, leaf
        cdef bint is_valid = True
        require(all([array is not None for array in arrays]), "an array of the trees is missing")
        edges, inputs, level_bins, intercepts, starts, parents, split_inputs, split_bins, leaves = arrays
        self.arena, self.arrays = Arena(), arrays
        self.n_columns, self.edge_step, self.n_inputs = edges.shape[0], edges.shape[1], inputs.shape[0]
        self.n_trees, self.n_leaves = starts.shape[0] - 1, leaves.shape[0]
        self.n_outputs, self.width = intercepts.shape[0], leaves.shape[1]
        require(self.n_outputs > 0 and self.width in (1, self.n_outputs), "the leaves do not suit the outputs")
        require(self.edge_step <= LAST_BIN, "a column has too many bins")
        require_inputs(inputs, self.n_columns, level_bins.shape[0])
        require_starts(starts, self.n_leaves)
        require_size("parents", parents.shape[0], self.n_leaves)
        require_size("split_inputs", split_inputs.shape[0], self.n_leaves)
        require_size("split_bins", split_bins.shape[0], self.n_leaves)
        self.edges, self.inputs, self.level_bins = &edges[0, 0], <const TreeInput*>&inputs[0, 0], &level_bins[0]
        self.intercepts, self.starts, self.leaves = &intercepts[0], &starts[0], &leaves[0, 0]
        self.parents, self.split_inputs, self.split_bins = &parents[0], &split_inputs[0], &split_bins[0]
        self.n_edges, self.sizes = self.arena.integers(self.n_columns), self.arena.integers(self.n_trees)
        for c in range(self.n_columns):
            self.n_edges[c] = count_below(self.edges + c * self.edge_step, self.edge_step, DBL_MAX)
        for tree in range(self.n_trees):
            leaf = starts[tree] + 1
            while leaf < starts[tree + 1] and split_bins[leaf] != LAST_BIN:
                is_valid &= (parents[leaf] < leaf - starts[tree]) & (0 <= split_inputs[leaf] < self.n_inputs)
                leaf += 1
            self.sizes[tree] = <int32_t>(leaf - starts[tree])
        require(is_valid, "a split of a tree is out of range")

    @cython.final
    cdef inline Py_ssize_t first_output(self, Py_ssize_t tree) noexcept nogil:
        return tree % self.n_outputs if self.width < self.n_outputs else 0

    @cython.final
    cdef void link(self, int32_t* children) noexcept nogil:
        """Write (n_leaves, 2): what comes after each split for a low bin and a high one, as a split or as ~leaf.

        A tree's first leaf has no split, so in its place is where a walk begins. Padding is left as it is.
        """
        cdef int32_t following[MOST_LEAVES]
        cdef Py_ssize_t tree, start, leaf
        for tree in range(self.n_trees):
            start = self.starts[tree]
            for leaf in range(self.sizes[tree]):
                following[leaf] = <int32_t>~(start + leaf)
            for leaf in range(start + self.sizes[tree] - 1, start, -1):
                children[2 * leaf], children[2 * leaf + 1] = following[self.parents[leaf]], following[leaf - start]
                following[self.parents[leaf]] = <int32_t>leaf
            children[2 * start] = children[2 * start + 1] = following[0]


cdef inline unrolled bin_cells(
    Trees trees, Py_ssize_t i, const double** rows, Py_ssize_t at, Py_ssize_t n_rows, uint8_t* out
) noexcept nogil:
    """The bins of input i, for the cell that is `at` that place in each row."""
    cdef TreeInput input = trees.inputs[i]
    cdef const uint8_t* level_bins = trees.level_bins + input.first_level
    cdef double values[BINNED_CELLS]
    cdef int32_t bins[BINNED_CELLS]
    cdef Py_ssize_t n, r
    while n_rows:
        n = min(n_rows, <Py_ssize_t>BINNED_CELLS)
        for r in range(n):
            values[r] = rows[r][at]
        if input.n_levels:
            for r in range(n):
                bins[r] = level_bins[min(level_number(values[r], input.n_levels), input.n_levels - 1)]
        else:
            count_each_below(
                trees.edges + input.column * trees.edge_step, trees.n_edges[input.column], values, n, bins
            )
        for r in range(n):
            out[r] = <uint8_t>(bins[r] if values[r] == values[r] else input.missing_bin)
        rows, out, n_rows = rows + n, out + n, n_rows - n
