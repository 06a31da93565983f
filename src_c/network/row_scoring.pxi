# Running fitted networks on a single row, which would leave a tile all but empty.

@cython.final
cdef class RowScorer:
    """A scorer's networks, kept with units across the lanes and with their tables filled. For one thread at a time.

    Every sum has the terms and the order that it has in a tile, so the outputs agree to the last bit.
    """

    cdef Arena arena
    cdef Scorer scorer
    cdef Network network
    cdef BatchNetwork passes
    cdef Py_ssize_t n_networks, table_size
    cdef vec* weights
    cdef vec* tables

    def __cinit__(self, Scorer scorer not None):
        cdef Py_ssize_t b, i, transform
        cdef vec* weights
        self.arena, self.scorer, self.network = Arena(), scorer, scorer.network
        self.passes, self.n_networks = BatchNetwork(self.network, 1), scorer.weights.shape[0]
        self.passes.n_rows = 1
        cdef Lookups lookups = self.passes.lookups
        self.table_size = 0 if lookups is None else lookups.inputs.n_entries * lookups.width
        self.weights = self.arena.vectors(self.n_networks * self.passes.n_vectors)
        self.tables = self.arena.vectors(self.n_networks * self.table_size)
        for b in range(self.n_networks):
            weights = self.weights + b * self.passes.n_vectors
            self.passes.unpack(&scorer.weights[b, 0], weights)
            if lookups is not None:
                transform, lookups.table = b % scorer.center.shape[0], self.tables + b * self.table_size
                lookups.set_transform(&scorer.center[transform, 0], &scorer.scale[transform, 0])
                for i in range(lookups.inputs.n_lookups):
                    lookups.tabulate(i, weights + lookups.inputs.lookups[i].first_input * lookups.width)

    def outputs(self, const double[:, ::1] table not None, float[:, :, ::1] out not None):
        """Write the raw outputs for `table`, which has one row, to `out` (n_networks, 1, n_outputs)."""
        cdef Py_ssize_t b
        require_shape("table", table.shape, 1, self.scorer.table.shape[1])
        require_shape("out", out.shape, self.n_networks, 1)
        require_size("out", out.shape[2], self.network.n_outputs)
        for b in range(self.n_networks):
            self.pack(b % self.scorer.center.shape[0], &table[0, 0])
            self.forward(b)
            memcpy(&out[b, 0, 0], self.passes.last.values, self.network.n_outputs * sizeof(float))

    cdef void pack(self, Py_ssize_t transform, const double* row) noexcept:
        cdef const double* center = &self.scorer.center[transform, 0]
        cdef const double* scale = &self.scorer.scale[transform, 0]
        cdef int32_t first = 0
        cdef Py_ssize_t i
        if self.network.inputs is not None:
            self.network.inputs.pack(row, center, scale, &self.scorer.knots[transform, 0], self.passes.cells, 1)
            return
        pack_tile(row, self.network.n_inputs, &first, 1, center, scale, self.scorer.inputs)
        for i in range(self.network.n_inputs):
            self.passes.cells[i] = in_lane(self.scorer.inputs + i * TILE, 0)

    cdef void forward(self, Py_ssize_t b) noexcept:
        cdef const vec* weights = self.weights + b * self.passes.n_vectors
        cdef BatchLayer* layer = self.passes.layers
        cdef Matrix left = self.passes.entering(layer)
        product(&left, weights, layer.width, weights + layer.biases, layer.values)
        if self.table_size:
            left, self.passes.lookups.table = self.passes.looked_up(), self.tables + b * self.table_size
            if self.network.in_order:
                self.passes.lookups.add_in_order(&left, layer.values)
            else:
                self.passes.lookups.add(&left, layer.values)
        while layer != self.passes.last:
            if self.network.in_order:
                activate_in_order(self.network.activation, layer.values, 1, <int>layer.width)
            else:
                activate(self.network.activation, layer.values, 1, <int>layer.width)
            layer += 1
            left = self.passes.entering(layer)
            product(&left, weights + layer.start, layer.width, weights + layer.biases, layer.values)
