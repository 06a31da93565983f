# Running trees on a block of rows, in which a row is one bit: a split then moves all of them in two operations.
#
# Row r of a set is bit r // SET_BYTES of its byte r % SET_BYTES.

cdef extern from "simd/bytes.h" nogil:
    ctypedef uint32_t bit_vec

cdef enum:
    SET_BYTES = 64
    SET_VECTORS = SET_BYTES // BYTE_LANES
    SET_ROWS = 8 * SET_BYTES
    # The trees whose leaves are added between loading a row's total and storing it.
    TREES_PER_SUM = 4

cdef struct RowSet:
    bit_vec bits[SET_VECTORS]


cdef inline unrolled exchange_bits(bit_vec* planes, const int gap, const uint32_t mask) noexcept nogil:
    """One of the three rounds that transpose the 8 x 8 bits at each byte of 8 `planes`."""
    cdef bit_vec differ
    cdef int i
    for i in range(8):
        if not i & gap:
            differ = ((planes[i] >> gap) ^ planes[i + gap]) & mask
            planes[i], planes[i + gap] = planes[i] ^ (differ << gap), planes[i + gap] ^ differ


cdef inline void number_rows(const RowSet* sets, Py_ssize_t n_eights, uint8_t* out) noexcept nogil:
    """Write the number of the one set that holds each row. Plane b is the rows whose number has bit b."""
    cdef bit_vec planes[8]
    cdef bit_vec odd, third, upper
    cdef const RowSet* eight
    cdef Py_ssize_t v, number
    cdef int b
    for v in range(SET_VECTORS):
        memset(planes, 0, sizeof(planes))
        for number in range(n_eights):
            eight = sets + 8 * number
            odd, third = eight[1].bits[v] | eight[3].bits[v], eight[2].bits[v] | eight[3].bits[v]
            upper = eight[4].bits[v] | eight[5].bits[v] | eight[6].bits[v] | eight[7].bits[v]
            planes[0] |= odd | eight[5].bits[v] | eight[7].bits[v]
            planes[1] |= third | eight[6].bits[v] | eight[7].bits[v]
            planes[2] |= upper
            for b in range(5):
                if number >> b & 1:
                    planes[3 + b] |= eight[0].bits[v] | odd | third | upper
        exchange_bits(planes, 1, 0x55555555)
        exchange_bits(planes, 2, 0x33333333)
        exchange_bits(planes, 4, 0x0f0f0f0f)
        for b in range(8):
            (<RowSet*>out)[b].bits[v] = planes[b]


cdef inline unrolled add_values(
    const double** values, const int32_t* chosen, const int n_chosen, const uint8_t* leaves, const Py_ssize_t width,
    Py_ssize_t n_rows, Py_ssize_t n_outputs, double* totals,
) noexcept nogil:
    """Each tree's `values` have `width` for each leaf."""
    cdef const double* firsts[TREES_PER_SUM]
    cdef const uint8_t* numbers[TREES_PER_SUM]
    cdef const double* reached[TREES_PER_SUM]
    cdef Py_ssize_t t, r, k
    cdef double total
    for t in range(n_chosen):
        firsts[t], numbers[t] = values[chosen[t]], leaves + <Py_ssize_t>chosen[t] * SET_ROWS
    for r in range(n_rows):
        for t in range(n_chosen):
            reached[t] = firsts[t] + numbers[t][r] * width
        for k in range(width):
            total = totals[k]
            for t in range(n_chosen):
                total += reached[t][k]
            totals[k] = total
        totals += n_outputs


@cython.final
cdef class TreeBlock:
    """One thread's buffers to run `trees` on up to SET_ROWS rows.

    Leaves are (n_trees, SET_ROWS) numbers within each tree, as `new_leaves` gives.
    """

    cdef Arena arena
    cdef Trees trees
    cdef const double** values  # of each tree's leaves
    cdef int32_t* in_order  # all the trees, with those that add to one output together
    # For each input, and each bin up to the highest that a split tells apart: the rows in that bin or above.
    cdef RowSet* from_bin
    cdef Py_ssize_t* first_sets  # of each input, and then their end
    cdef RowSet* in_leaf
    cdef const RowSet* no_rows

    def __cinit__(self, Trees trees not None):
        cdef Py_ssize_t step = trees.n_outputs // trees.width, n_listed = 0, output, tree, leaf, i
        cdef Py_ssize_t* n_sets
        self.arena, self.trees = Arena(), trees
        self.in_order = self.arena.integers(trees.n_trees)
        for output in range(step):
            for i in range(ceil_div(trees.n_trees - output, step)):
                self.in_order[n_listed] = <int32_t>(output + i * step)
                n_listed += 1
        self.first_sets = <Py_ssize_t*>self.arena.take(trees.n_inputs + 1, sizeof(Py_ssize_t))
        self.values = <const double**>self.arena.take(trees.n_trees, sizeof(double*))
        for tree in range(trees.n_trees):
            self.values[tree] = trees.leaves + trees.starts[tree] * trees.width
            for leaf in range(trees.starts[tree] + 1, trees.starts[tree] + trees.sizes[tree]):
                n_sets = self.first_sets + trees.split_inputs[leaf] + 1
                n_sets[0] = max(n_sets[0], <Py_ssize_t>trees.split_bins[leaf] + 2)
        for i in range(trees.n_inputs):
            self.first_sets[i + 1] += self.first_sets[i]
        self.from_bin = <RowSet*>self.arena.take(self.first_sets[trees.n_inputs], sizeof(RowSet))
        self.in_leaf = <RowSet*>self.arena.take(MOST_LEAVES + 7, sizeof(RowSet))
        self.no_rows = <RowSet*>self.arena.take(1, sizeof(RowSet))

    cdef uint8_t* new_leaves(self) except NULL:
        return <uint8_t*>self.arena.take(self.trees.n_trees, SET_ROWS)

    cdef void set_input(self, Py_ssize_t i, const double** rows, Py_ssize_t at, Py_ssize_t n_rows) noexcept nogil:
        """Each row's cell of input i is `at` that place after its pointer."""
        cdef RowSet* sets = self.from_bin + self.first_sets[i]
        cdef Py_ssize_t last = self.first_sets[i + 1] - self.first_sets[i] - 1, b, v
        cdef uint8_t bins[SET_ROWS]
        cdef size_t r
        if last < 0:
            return
        bin_cells(self.trees, i, rows, at, n_rows, bins)
        memset(sets, 0, (last + 1) * sizeof(RowSet))
        for r in range(<size_t>n_rows):
            (<uint8_t*>(sets + min(<Py_ssize_t>bins[r], last)))[r % SET_BYTES] |= 1 << r // SET_BYTES
        for b in range(last - 1, 0, -1):
            for v in range(SET_VECTORS):
                sets[b].bits[v] |= sets[b + 1].bits[v]

    cdef void find_leaves(self, const int32_t* chosen, Py_ssize_t n_chosen, uint8_t* leaves) noexcept nogil:
        cdef const uint8_t* parents = self.trees.parents
        cdef const uint8_t* split_bins = self.trees.split_bins
        cdef const int32_t* split_inputs = self.trees.split_inputs
        cdef const Py_ssize_t* first_sets = self.first_sets
        cdef const RowSet* above_bin = self.from_bin + 1
        cdef RowSet* in_leaf = self.in_leaf
        cdef const RowSet* high
        cdef RowSet* parent
        cdef bit_vec rows, moved
        cdef Py_ssize_t t, start, size, leaf, v
        for t in range(n_chosen):
            start, size = self.trees.starts[chosen[t]], self.trees.sizes[chosen[t]]
            memset(in_leaf, 0xff, sizeof(RowSet))
            for leaf in range(1, size):
                parent = in_leaf + parents[start + leaf]
                high = above_bin + first_sets[split_inputs[start + leaf]] + split_bins[start + leaf]
                for v in range(SET_VECTORS):
                    rows = parent.bits[v]
                    moved = rows & high.bits[v]
                    parent.bits[v], in_leaf[leaf].bits[v] = rows ^ moved, moved
            # The leaves are numbered in eights.
            for leaf in range(size, size + 7):
                in_leaf[leaf] = self.no_rows[0]
            number_rows(in_leaf, ceil_div(size, 8), leaves + <Py_ssize_t>chosen[t] * SET_ROWS)

    cdef void add_leaves(
        self, const int32_t* chosen, Py_ssize_t n_chosen, const uint8_t* leaves, Py_ssize_t n_rows, double* totals
    ) noexcept nogil:
        """Add to `totals` (n_rows, n_outputs) one tree after another. They must be chosen from `in_order` in turn."""
        cdef const int32_t* end = chosen + n_chosen
        cdef Py_ssize_t width = self.trees.width, n_outputs = self.trees.n_outputs, output, n
        while chosen < end:
            output, n = self.trees.first_output(chosen[0]), TREES_PER_SUM
            if end - chosen < n or self.trees.first_output(chosen[n - 1]) != output:
                n = 1
                add_values(self.values, chosen, 1, leaves, width, n_rows, n_outputs, totals + output)
            elif width == 1:
                add_values(self.values, chosen, TREES_PER_SUM, leaves, 1, n_rows, n_outputs, totals + output)
            else:
                add_values(self.values, chosen, TREES_PER_SUM, leaves, width, n_rows, n_outputs, totals + output)
            chosen += n

    cdef void run(self, const double** rows, Py_ssize_t n_rows, uint8_t* leaves, double* outputs) noexcept nogil:
        """Write the `leaves` of all the trees, and the `outputs` (n_rows, n_outputs)."""
        cdef Py_ssize_t n_outputs = self.trees.n_outputs, i, r, k
        for i in range(self.trees.n_inputs):
            self.set_input(i, rows, self.trees.inputs[i].column, n_rows)
        self.find_leaves(self.in_order, self.trees.n_trees, leaves)
        for k in range(n_outputs):
            for r in range(n_rows):
                outputs[r * n_outputs + k] = self.trees.intercepts[k]
        self.add_leaves(self.in_order, self.trees.n_trees, leaves, n_rows, outputs)
