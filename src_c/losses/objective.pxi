# What training minimises. An objective sees a network's raw outputs: one logit for two classes (that
# of class 1), a logit per class for more, and otherwise what the sample's `Link` says.

cdef class Objective:
    """The base of all losses. One that is a weighted sum over rows overrides `tile`.

    One that needs every row's output before any gradient, such as AUC, sets `needs_all_rows` and
    overrides `whole`. Either returns the loss, and writes its derivatives by the outputs to `deltas`.
    """

    cdef Arena arena
    cdef Sample sample
    cdef Packing rows  # that `tile` is given: the sample's, unless a problem has a resample in each lane
    cdef Py_ssize_t n_outputs
    cdef readonly bint needs_all_rows
    # A row whose loss is below this is surely classified correctly; 0 if the objective cannot tell.
    cdef double correct_below
    # While this is set, `tile` may leave out of the loss any part that is always finite.
    cdef bint gradient_only
    # The limit of a leaf's Newton step, which overshoots where the second derivative is near 0.
    cdef double longest_step

    def __cinit__(self, Sample sample not None, *settings):
        self.arena = Arena()
        self.sample = self.rows = sample
        self.longest_step = INFINITY
        self.n_outputs = sample.n_classes if sample.n_classes > 2 else 1

    cdef vec tile(
        self, const vec* outputs, const vec* targets, const vec* weights, vec* deltas, int n_vectors
    ) noexcept nogil:
        """Each lane's loss is kept apart, as the lanes may belong to different networks."""
        return splat(NAN)

    cdef void hessians(self, const vec* outputs, const vec* weights, const vec* deltas, vec* out) noexcept nogil:
        """After a whole `tile`: its second derivatives by each output, for the Newton steps of trees. By default 1."""
        cdef Py_ssize_t k
        for k in range(self.n_outputs):
            memcpy(out + k * TILE, weights, TILE * sizeof(vec))

    cdef double whole(self, const vec* outputs, vec* deltas) except? -1 nogil:
        """Both arrays hold all the sample's tiles in turn. `deltas` arrives as zeros."""
        return NAN
