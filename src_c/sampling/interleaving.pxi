# A resample in each lane, for tables so short that one network would leave the vectors half empty.

@cython.final
cdef class Interleaving(Packing):
    """The resamples that `sample` has held, side by side. All are padded to the longest with rows of no weight."""

    cdef Sample sample
    cdef Py_ssize_t lengths[LANES]  # 0 in a lane that has no network
    cdef Py_ssize_t written[LANES]  # the rows after these are zeros

    def __cinit__(self, Sample sample not None):
        require(sample.table.shape[0] * LANES < 1 << 30, "the table is too long for a network in each lane")
        self.sample, self.n_cells = sample, sample.n_cells
        self.make_room(sample.table.shape[0], LANES, sample.n_classes)

    cdef void enter(self, int lane) noexcept nogil:
        cdef Py_ssize_t n_rows = self.sample.n_rows, n_cells = self.n_cells, r, i, at
        cdef const float* source
        cdef float* out
        for r in range(n_rows):
            at = r * LANES + lane
            source, out = cell(self.sample.tiles, n_cells, r, 0), cell(self.tiles, n_cells, at, 0)
            for i in range(n_cells):
                out[i * TILE_ROWS] = source[i * TILE_ROWS]
            (<float*>self.targets)[at] = (<float*>self.sample.targets)[r]
            (<float*>self.weights)[at] = (<float*>self.sample.weights)[r]
            self.draws[at] = self.sample.draws[r]
        # Nothing may be left of the lane's last resample.
        for r in range(n_rows, self.written[lane]):
            at = r * LANES + lane
            for i in range(n_cells):
                cell(self.tiles, n_cells, at, i)[0] = 0
            (<float*>self.targets)[at] = (<float*>self.weights)[at] = self.draws[at] = 0
        (<float*>self.totals)[lane] = in_lane(self.sample.totals, 0)
        for i in range(self.sample.n_classes):
            (<float*>(self.priors + i))[lane] = in_lane(self.sample.priors + i, 0)
        self.lengths[lane] = self.written[lane] = n_rows
        self.n_rows = max(self.n_rows, n_rows * LANES)

    cdef void leave(self, int lane) noexcept nogil:
        cdef int other
        self.lengths[lane] = self.n_rows = 0
        for other in range(LANES):
            self.n_rows = max(self.n_rows, self.lengths[other] * LANES)
