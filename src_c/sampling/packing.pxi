# Rows as the passes read them.

cdef class Packing:
    """Tiles of rows, for `n_lanes` networks: one that has all the lanes, or one in each.

    Row r of the network in some `lane` is packed as row `r * n_lanes + lane`. Its weights are spaced in the same way.
    """

    cdef Arena arena
    cdef int n_lanes
    cdef readonly Py_ssize_t n_rows
    cdef Py_ssize_t n_cells  # of a row
    cdef vec* tiles
    cdef vec* targets
    cdef vec* weights  # with the mix; each network's sum to 1, and the padding has 0
    cdef int32_t* draws
    # Each lane holds those of its network.
    cdef vec* totals  # the weight of all draws: the n by which the decay is divided
    cdef vec* priors  # the sum of `weights` in each class

    def __cinit__(self, *settings):
        self.arena = Arena()

    @cython.final
    cdef int make_room(self, Py_ssize_t n_rows, int n_lanes, Py_ssize_t n_classes) except -1:
        cdef Py_ssize_t n_vectors = ceil_div(n_rows * n_lanes, TILE_ROWS) * TILE
        self.n_lanes, self.tiles = n_lanes, self.arena.vectors(n_vectors * self.n_cells)
        self.targets, self.weights = self.arena.vectors(n_vectors), self.arena.vectors(n_vectors)
        self.draws = self.arena.integers(n_rows * n_lanes)
        self.totals, self.priors = self.arena.vectors(1), self.arena.vectors(n_classes)
        return 0

    cdef void enter(self, int lane) noexcept nogil:
        """Give a lane the resample that the sample holds."""

    cdef void leave(self, int lane) noexcept nogil:
        """The lane's network has stopped."""

    @cython.final
    cdef inline Py_ssize_t n_tiles(self) noexcept nogil:
        return ceil_div(self.n_rows, TILE_ROWS)

    @cython.final
    cdef inline int n_vectors(self, Py_ssize_t tile) noexcept nogil:
        return tile_vectors(self.n_rows - tile * TILE_ROWS)

    @cython.final
    cdef inline vec* tile_inputs(self, Py_ssize_t tile) noexcept nogil:
        return self.tiles + tile * self.n_cells * TILE

    @cython.final
    cdef inline float weight_of_draw(self, Py_ssize_t r, float factor) noexcept nogil:
        return factor * (<float*>self.weights)[r] / self.draws[r]
