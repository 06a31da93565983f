# Measures with their steps smoothed away, and the objective that combines them.

# Keeps a ratio finite where nothing is decided for a class. All weights together are 1.
cdef double TINY = 1e-12
# The shortfall over which the corner of a limit is rounded off.
cdef double LIMIT_WIDTH = 0.02


cdef inline float first_lane(vec x) noexcept nogil:
    return (<float*>&x)[0]


cdef double class_entropy(Sample sample) noexcept nogil:
    cdef double entropy = 0
    cdef Py_ssize_t k
    for k in range(sample.n_classes):
        entropy -= sample.class_weights[k] * log_share(sample.class_weights[k])
    return entropy


cdef class SmoothPart(Objective):
    """One measure: `whole` returns its value, whether higher or lower is better, and its derivatives."""

    def __cinit__(self, Sample sample not None, *settings):
        require(sample.n_classes > 0, "a smooth measure needs classes")
        self.needs_all_rows = True

    cdef double span(self) noexcept nogil:
        """About how far the value of a perfect network lies from that of the null model."""
        return 1


cdef class MeanLoss(SmoothPart):
    """`factor` times the cross-entropy or, if not `entropy`, times what `SquaredError` gives."""

    cdef Objective loss
    cdef bint entropy
    cdef float factor

    def __cinit__(self, Sample sample not None, bint entropy, float factor):
        self.loss = CrossEntropy(sample) if entropy else SquaredError(sample)
        self.entropy, self.factor = entropy, factor

    cdef double whole(self, const vec* outputs, vec* deltas) except? -1 nogil:
        cdef Py_ssize_t size = self.n_outputs * TILE, tile
        cdef double total = 0
        for tile in range(self.sample.n_tiles()):
            total += lane_sum(self.loss.tile(
                outputs + tile * size, self.sample.targets + tile * TILE, self.sample.weights + tile * TILE,
                deltas + tile * size, self.sample.n_vectors(tile),
            ))
        set_scaled(deltas, self.factor, deltas, self.sample.n_tiles() * size)
        return self.factor * total

    cdef double span(self) noexcept nogil:
        cdef double variance = 0
        cdef Py_ssize_t k
        for k in range(self.n_outputs):
            variance += self.sample.class_weights[k] * (1 - self.sample.class_weights[k])
        return self.factor * (class_entropy(self.sample) if self.entropy else variance / 2)


cdef class SmoothFunction(Objective):
    """A loss of the values m of `parts`: entropy * (-gains . m / span + the sum of softplus(shortfall)).

    `gains` is (n_parts,). A row of `limits` (n_limits, n_parts + 2) holds coefficients, a bound and a
    weight; its shortfall is bound - coefficients . m. Through the entropy of the classes and the span, the
    way from the null model to a perfect one is worth what it is in cross-entropy, so one decay suits both.
    """

    cdef tuple part_objects
    cdef void** parts
    cdef const double[::1] gains
    cdef const double[:, ::1] limits
    cdef double* values
    cdef double* slopes  # of the loss by the values
    cdef vec* part_deltas

    def __cinit__(
        self, Sample sample not None, parts, const double[::1] gains not None, const double[:, ::1] limits not None
    ):
        cdef SmoothPart part
        cdef Py_ssize_t j
        self.part_objects = tuple(parts)
        require_size("gains", gains.shape[0], len(self.part_objects))
        require_size("limits", limits.shape[1], len(self.part_objects) + 2)
        self.gains, self.limits, self.needs_all_rows = gains, limits, True
        self.parts = <void**>self.arena.take(gains.shape[0], sizeof(void*))
        for j, part in enumerate(self.part_objects):
            require(part is not None and part.sample is sample, "every part must be on the same sample")
            self.parts[j] = <void*>part
        self.values = self.arena.doubles(gains.shape[0])
        self.slopes = self.arena.doubles(gains.shape[0])
        self.part_deltas = self.arena.vectors(gains.shape[0] * sample.capacity * self.n_outputs * TILE)

    cdef double whole(self, const vec* outputs, vec* deltas) except? -1 nogil:
        cdef Py_ssize_t size = self.sample.n_tiles() * self.n_outputs * TILE, n_parts = self.gains.shape[0], j
        cdef double entropy = class_entropy(self.sample), span = TINY, loss = 0
        memset(self.part_deltas, 0, n_parts * size * sizeof(vec))
        for j in range(n_parts):
            self.values[j] = (<SmoothPart>self.parts[j]).whole(outputs, self.part_deltas + j * size)
            span += fabs(self.gains[j]) * (<SmoothPart>self.parts[j]).span()
        for j in range(n_parts):
            self.slopes[j] = -self.gains[j] / span
            loss += self.slopes[j] * self.values[j]
        for j in range(self.limits.shape[0]):
            loss += self.add_limit(&self.limits[j, 0])
        for j in range(n_parts):
            add_scaled(deltas, deltas, <float>(entropy * self.slopes[j]), self.part_deltas + j * size, size)
        return entropy * loss

    cdef double add_limit(self, const double* limit) noexcept nogil:
        """Return one limit's penalty, and add its derivatives to `slopes`."""
        cdef Py_ssize_t n_parts = self.gains.shape[0], j
        cdef double shortfall = limit[n_parts], weight = limit[n_parts + 1]
        for j in range(n_parts):
            shortfall -= limit[j] * self.values[j]
        cdef vec scaled = splat(<float>(shortfall / LIMIT_WIDTH))
        for j in range(n_parts):
            self.slopes[j] -= weight * limit[j] * first_lane(vec_logistic(scaled))
        return weight * (max(shortfall, 0.0) + LIMIT_WIDTH * first_lane(vec_log1p(vec_exp(-vec_abs(scaled)))))
