# Running fitted networks on a table, one network and one tile at a time.

@cython.final
cdef class Scorer:
    """Fitted networks on `table` (n_rows, n_inputs). Their `weights`, `center` and `scale` have a row each.

    Each method takes `counts` (n_networks, n_rows), and skips the rows whose count is 0. One row of
    counts serves every network.
    """

    cdef Arena arena
    cdef Network network
    cdef const double[:, ::1] table, center, scale
    cdef const float[:, ::1] weights
    cdef const uint8_t[::1] stop
    cdef vec* inputs
    # The latest tile: its rows' numbers, and their outputs as (n_rows, n_outputs).
    cdef int32_t rows[TILE_ROWS]
    cdef float* values

    def __cinit__(
        self,
        Network network not None,
        const float[:, ::1] weights not None,
        const double[:, ::1] center not None,
        const double[:, ::1] scale not None,
        const double[:, ::1] table not None,
        const uint8_t[::1] stop not None,
    ):
        require_size("weights", weights.shape[1], network.n_weights)
        require_size("center", center.shape[0], weights.shape[0])
        require_size("scale", scale.shape[0], weights.shape[0])
        require(min(center.shape[1], scale.shape[1]) >= network.n_inputs, "center or scale is too short")
        require_size("table", table.shape[1], network.n_inputs)
        require(table.shape[0] < 1 << 30, "the table is too long")
        require_size("stop", stop.shape[0], 1)
        self.network, self.weights, self.center, self.scale = network, weights, center, scale
        self.table, self.stop = table, stop
        self.arena = Arena()
        self.inputs = self.arena.vectors(network.n_inputs * TILE)
        self.values = <float*>self.arena.vectors(network.n_outputs * TILE)

    def outputs(self, const int32_t[:, ::1] counts not None, float[:, :, ::1] out not None):
        """Write raw outputs to `out` (n_networks, n_rows, n_outputs); skipped rows are left as they are."""
        cdef Py_ssize_t n_outputs = self.network.n_outputs, b, row, r, k, n_rows
        self.check_counts(counts)
        require_size("out", out.shape[0], self.weights.shape[0])
        require_size("out", out.shape[1], self.table.shape[0])
        require_size("out", out.shape[2], n_outputs)
        with nogil:
            for b in range(self.weights.shape[0]):
                row = 0
                while row < self.table.shape[0]:
                    n_rows = self.next_tile(b, &counts[b % counts.shape[0], 0], &row)
                    for r in range(n_rows):
                        for k in range(n_outputs):
                            out[b, self.rows[r], k] = self.values[r * n_outputs + k]

    def confusion(
        self,
        const int32_t[:, ::1] counts not None,
        const int32_t[::1] targets not None,
        const double[:, ::1] shifts not None,
        const double[:, ::1] costs,
        double[:, :, ::1] out not None,
    ):
        """Add each row's count to `out` (n_networks, true class, decided class).

        `shifts` (n_networks, n_outputs) and `costs` are the decision rule, as in `decide`.
        """
        cdef Py_ssize_t n_outputs = self.network.n_outputs, n_classes = max(n_outputs, 2)
        cdef Py_ssize_t b, row, r, n_rows, decided
        cdef const double* matrix = rule_costs(shifts, costs, self.weights.shape[0], n_outputs)
        cdef const int32_t* own_counts
        cdef Arena arena = Arena()
        cdef vec* scratch = arena.vectors(ceil_div(n_classes, LANES))
        self.check_counts(counts)
        require_size("targets", targets.shape[0], self.table.shape[0])
        require_indices("targets", targets, n_classes)
        require_size("out", out.shape[0], self.weights.shape[0])
        require_size("out", out.shape[1], n_classes)
        require_size("out", out.shape[2], n_classes)
        with nogil:
            for b in range(self.weights.shape[0]):
                own_counts = &counts[b % counts.shape[0], 0]
                row = 0
                while row < self.table.shape[0]:
                    n_rows = self.next_tile(b, own_counts, &row)
                    for r in range(n_rows):
                        decided = decision(self.values + r * n_outputs, n_outputs, &shifts[b, 0], matrix, scratch)
                        if decided < 0:
                            out[b, 0, 0] = NAN
                        else:
                            out[b, targets[self.rows[r]], decided] += own_counts[self.rows[r]]

    cdef int check_counts(self, const int32_t[:, ::1] counts) except -1:
        require_size("counts", counts.shape[1], self.table.shape[0])
        return 0 if counts.shape[0] == 1 else require_size("counts", counts.shape[0], self.weights.shape[0])

    cdef Py_ssize_t next_tile(self, Py_ssize_t b, const int32_t* counts, Py_ssize_t* next_row) except -1 nogil:
        """Run network b on the next counted rows from `next_row`, move that on, and return how many."""
        cdef Py_ssize_t n_rows = 0, row = next_row[0], stop = self.table.shape[0]
        poll(&self.stop[0])
        while row < stop and n_rows < TILE_ROWS:
            self.rows[n_rows] = <int32_t>row
            n_rows += counts[row] > 0
            row += 1
        next_row[0] = row
        pack_tile(
            &self.table[0, 0], self.network.n_inputs, self.rows, n_rows,
            &self.center[b, 0], &self.scale[b, 0], self.inputs,
        )
        self.network.forward(&self.weights[b, 0], self.inputs, tile_vectors(n_rows))
        unpack_outputs(self.network, n_rows, self.values)
        return n_rows
