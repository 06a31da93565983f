# One fit of boosted trees, on rows in which one cell at a time is swapped for another.

@cython.final
cdef class TreeSwaps:
    """One thread's buffers. Rows too few to fill a block are repeated in it, and each copy takes another swap."""

    cdef Trees trees
    cdef TreeBlock block
    # The trees that split on column c, in the block's order, are from `first_trees[c]` to `first_trees[c + 1]`.
    cdef int32_t* by_column
    cdef int32_t* first_trees
    cdef const double* rows[SET_ROWS]
    cdef uint8_t* own_leaves
    cdef uint8_t* swapped_leaves
    # Each is (SET_ROWS, n_outputs): the rows' outputs, and the part that one column's trees give before and after.
    cdef double* outputs
    cdef double* before
    cdef double* after

    def __cinit__(self, Trees trees not None):
        cdef Py_ssize_t c
        self.trees, self.block = trees, TreeBlock(trees)
        cdef Arena arena = self.block.arena
        self.own_leaves, self.swapped_leaves = self.block.new_leaves(), self.block.new_leaves()
        self.outputs = arena.doubles(SET_ROWS * trees.n_outputs)
        self.before = arena.doubles(SET_ROWS * trees.n_outputs)
        self.after = arena.doubles(SET_ROWS * trees.n_outputs)
        self.first_trees = arena.integers(trees.n_columns + 2)
        self.list_trees(self.first_trees + 2, arena.integers(trees.n_columns), NULL)
        for c in range(trees.n_columns):
            self.first_trees[c + 2] += self.first_trees[c + 1]
        self.by_column = arena.integers(self.first_trees[trees.n_columns + 1])
        self.list_trees(self.first_trees + 1, arena.integers(trees.n_columns), self.by_column)

    cdef void list_trees(self, int32_t* ends, int32_t* latest, int32_t* out) noexcept:
        """Move on a column's end for each tree that splits on it, and write that tree there if there is an `out`."""
        cdef Py_ssize_t t, leaf, c
        cdef int32_t tree
        for t in range(self.trees.n_trees):
            tree = self.block.in_order[t]
            for leaf in range(self.trees.starts[tree] + 1, self.trees.starts[tree] + self.trees.sizes[tree]):
                c = self.trees.inputs[self.trees.split_inputs[leaf]].column
                if latest[c] != tree + 1:
                    if out != NULL:
                        out[ends[c]] = tree
                    latest[c], ends[c] = tree + 1, ends[c] + 1

    cdef void write(
        self, const double[:, ::1] table, const int32_t[::1] columns, const double[:, ::1] others, double[:, :, ::1] out
    ) noexcept:
        cdef Py_ssize_t n_outputs = self.trees.n_outputs, first = 0, n_rows, n_copies, start, stop, r, k
        with nogil:
            while first < table.shape[0]:
                n_rows = min(table.shape[0] - first, <Py_ssize_t>SET_ROWS)
                n_copies = SET_ROWS // n_rows
                for r in range(n_rows * n_copies):
                    self.rows[r] = &table[first + r % n_rows, 0]
                self.block.run(self.rows, n_rows * n_copies, self.own_leaves, self.outputs)
                for r in range(n_rows):
                    for k in range(n_outputs):
                        out[first + r, 0, k] = self.outputs[r * n_outputs + k]
                start = stop = 0
                while start < columns.shape[0]:
                    while stop < columns.shape[0] and columns[stop] == columns[start]:
                        stop += 1
                    self.swap_column(
                        columns[start], stop - start, n_rows, n_copies,
                        &others[first, start], others.shape[1], &out[first, 1 + start, 0],
                    )
                    start = stop
                first += n_rows

    cdef void swap_column(
        self, Py_ssize_t c, Py_ssize_t n_swaps, Py_ssize_t n_rows, Py_ssize_t n_copies,
        const double* others, Py_ssize_t row_step, double* out,
    ) noexcept nogil:
        """`others` has `row_step` swaps for each row, and `out` one more. Equal leaves give a change of exactly 0."""
        cdef const int32_t* chosen = self.by_column + self.first_trees[c]
        cdef Py_ssize_t n_chosen = self.first_trees[c + 1] - self.first_trees[c], n_outputs = self.trees.n_outputs
        cdef Py_ssize_t swap = 0, n, copy, r, k, at
        cdef const double* cells[SET_ROWS]
        memset(self.before, 0, n_rows * n_outputs * sizeof(double))
        self.block.add_leaves(chosen, n_chosen, self.own_leaves, n_rows, self.before)
        for copy in range(min(n_copies, n_swaps)):
            for r in range(n_rows):
                cells[copy * n_rows + r] = others + r * row_step + copy
        while swap < n_swaps:
            n = min(n_copies, n_swaps - swap)
            self.set_column(c, cells, swap, n * n_rows)
            self.block.find_leaves(chosen, n_chosen, self.swapped_leaves)
            memset(self.after, 0, n * n_rows * n_outputs * sizeof(double))
            self.block.add_leaves(chosen, n_chosen, self.swapped_leaves, n * n_rows, self.after)
            for copy in range(n):
                for r in range(n_rows):
                    for k in range(n_outputs):
                        at = r * n_outputs + k
                        out[(r * (row_step + 1) + swap + copy) * n_outputs + k] = self.outputs[at] + (
                            self.after[copy * n_rows * n_outputs + at] - self.before[at]
                        )
            swap += n
        self.set_column(c, self.rows, c, n_rows * n_copies)

    cdef void set_column(self, Py_ssize_t c, const double** rows, Py_ssize_t at, Py_ssize_t n_rows) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.trees.n_inputs):
            if self.trees.inputs[i].column == c:
                self.block.set_input(i, rows, at, n_rows)
