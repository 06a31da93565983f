# Running fitted networks on a table, one network and one tile at a time.

@cython.final
cdef class Scorer:
    """Fitted networks on `table` (n_rows, n_inputs). A single row of a transform or of `counts` serves them all.

    If the inputs are not standard, the table has their columns, and the transform has `knots`.
    """

    cdef Arena arena
    cdef Network network
    cdef const double[:, ::1] table, center, scale, knots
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
        const double[:, ::1] knots=None,
    ):
        require_size("weights", weights.shape[1], network.n_weights)
        require_rows("center", center.shape[0], weights.shape[0])
        require_size("scale", scale.shape[0], center.shape[0])
        require(min(center.shape[1], scale.shape[1]) >= network.n_inputs, "center or scale is too short")
        if network.inputs is not None:
            require(knots is not None, "these inputs need knots")
            require_shape("knots", knots.shape, center.shape[0], network.inputs.n_knots)
        require_size("table", table.shape[1], network.n_inputs if network.inputs is None else network.inputs.n_columns)
        require(table.shape[0] < 1 << 30, "the table is too long")
        require_size("stop", stop.shape[0], 1)
        self.network, self.weights, self.center, self.scale = network, weights, center, scale
        self.table, self.stop, self.knots = table, stop, knots
        self.arena = Arena()
        self.inputs = self.arena.vectors(network.n_cells * TILE)
        self.values = <float*>self.arena.vectors(network.n_outputs * TILE)

    def outputs(self, const int32_t[:, ::1] counts not None, float[:, :, ::1] out not None):
        """Write raw outputs to `out` (n_networks, n_rows, n_outputs), where `counts` (n_networks, n_rows) is not 0."""
        cdef Py_ssize_t n_outputs = self.network.n_outputs, b, transform, row, r, k, n_rows
        require_size("counts", counts.shape[1], self.table.shape[0])
        require_rows("counts", counts.shape[0], self.weights.shape[0])
        require_size("out", out.shape[0], self.weights.shape[0])
        require_size("out", out.shape[1], self.table.shape[0])
        require_size("out", out.shape[2], n_outputs)
        with nogil:
            for b in range(self.weights.shape[0]):
                row, transform = 0, b % self.center.shape[0]
                self.network.load(&self.weights[b, 0], &self.center[transform, 0], &self.scale[transform, 0])
                while row < self.table.shape[0]:
                    n_rows = self.next_tile(b, &counts[b % counts.shape[0], 0], &row)
                    for r in range(n_rows):
                        for k in range(n_outputs):
                            out[b, self.rows[r], k] = self.values[r * n_outputs + k]

    cdef Py_ssize_t next_tile(self, Py_ssize_t b, const int32_t* counts, Py_ssize_t* next_row) except -1 nogil:
        """Run network b on the next counted rows from `next_row`, move that on, and return how many."""
        cdef Py_ssize_t n_rows = 0, row = next_row[0], stop = self.table.shape[0], transform = b % self.center.shape[0]
        cdef const double* center = &self.center[transform, 0]
        cdef const double* scale = &self.scale[transform, 0]
        poll(&self.stop[0])
        while row < stop and n_rows < TILE_ROWS:
            self.rows[n_rows] = <int32_t>row
            n_rows += counts[row] > 0
            row += 1
        next_row[0] = row
        if n_rows == 0:
            return 0
        if self.network.inputs is None:
            pack_tile(&self.table[0, 0], self.network.n_inputs, self.rows, n_rows, center, scale, self.inputs)
        else:
            pack_tile_of(
                self.network.inputs, &self.table[0, 0], self.rows, n_rows,
                center, scale, &self.knots[transform, 0], self.inputs,
            )
        self.network.forward(&self.weights[b, 0], 1, self.inputs, tile_vectors(n_rows))
        unpack_outputs(self.network, n_rows, self.values)
        return n_rows
