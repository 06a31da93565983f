# Measures of a confusion table to which each row adds its probabilities, not its decision.
#
# This is how one number per epoch reaches several outputs (Khalid 2008, section 5.1.2): the measure has a
# slope in each cell, and a row's outputs take the slopes of the cells in its own class's row of the table.

cpdef enum TableMeasure:
    COST = 0
    RECALL = 1
    SPECIFICITY = 2
    PRECISION = 3
    FBETA = 4
    GMEAN = 5
    MCC = 6


cdef class SoftConfusion(SmoothPart):
    """The probabilities are those of outputs / temperature. A rate is averaged over the classes `judged`.

    `costs` (n_classes, n_classes) serves COST, and `beta` serves FBETA.
    """

    cdef TableMeasure measure
    cdef float sharpness
    cdef double beta
    cdef const int32_t[::1] judged
    cdef const double[:, ::1] costs
    cdef Py_ssize_t n_classes
    cdef vec* probabilities  # of every row, in tiles of n_classes units
    cdef vec* scratch  # one such tile
    # (n_classes, n_classes), true classes as rows.
    cdef double* table
    cdef double* slopes
    # The sums of the table's rows and of its columns.
    cdef double* actual
    cdef double* decided

    def __cinit__(
        self, Sample sample not None, int measure, double temperature, const int32_t[::1] judged not None,
        const double[:, ::1] costs not None, double beta,
    ):
        cdef Py_ssize_t n_classes = sample.n_classes
        require(COST <= measure <= MCC and temperature > 0, "unknown measure, or a temperature not above 0")
        require_indices("judged", judged, n_classes)
        require_size("costs", costs.shape[0], n_classes)
        require_size("costs", costs.shape[1], n_classes)
        self.measure, self.sharpness, self.beta = <TableMeasure>measure, <float>(1 / temperature), beta
        self.judged, self.costs, self.n_classes, self.actual = judged, costs, n_classes, sample.class_weights
        self.probabilities = self.arena.vectors(sample.capacity * n_classes * TILE)
        self.scratch = self.arena.vectors(n_classes * TILE)
        self.table = self.arena.doubles(n_classes * n_classes)
        self.slopes = self.arena.doubles(n_classes * n_classes)
        self.decided = self.arena.doubles(n_classes)

    cdef double whole(self, const vec* outputs, vec* deltas) except? -1 nogil:
        cdef Py_ssize_t size = self.n_outputs * TILE, n_classes = self.n_classes, tile, i
        memset(self.table, 0, n_classes * n_classes * sizeof(double))
        memset(self.slopes, 0, n_classes * n_classes * sizeof(double))
        memset(self.decided, 0, n_classes * sizeof(double))
        for tile in range(self.sample.n_tiles()):
            poll(&self.sample.stop[0])
            self.tally(tile, outputs + tile * size)
        for i in range(n_classes * n_classes):
            self.decided[i % n_classes] += self.table[i]
        cdef double value = self.judge()
        for tile in range(self.sample.n_tiles()):
            self.spread(tile, deltas + tile * size)
        return value

    cdef void tally(self, Py_ssize_t tile, const vec* outputs) noexcept nogil:
        """Set a tile's `probabilities`, and add them to `table`."""
        cdef const vec* targets = self.sample.targets + tile * TILE
        cdef const vec* weights = self.sample.weights + tile * TILE
        cdef vec* probabilities = self.probabilities + tile * self.n_classes * TILE
        cdef Py_ssize_t n_vectors = self.sample.n_vectors(tile), v, true, k
        cdef vec total
        for v in range(n_vectors):
            for k in range(self.n_outputs):
                self.scratch[k * TILE] = splat(self.sharpness) * outputs[k * TILE + v]
            class_probabilities(self.scratch, self.n_classes, probabilities + v)
        for true in range(self.n_classes):
            for v in range(n_vectors):
                self.scratch[v] = weights[v] * is_class(targets[v], true)
            for k in range(self.n_classes):
                total = splat(0)
                for v in range(n_vectors):
                    total = total + self.scratch[v] * probabilities[k * TILE + v]
                self.table[true * self.n_classes + k] += lane_sum(total)

    cdef void spread(self, Py_ssize_t tile, vec* deltas) noexcept nogil:
        """From `slopes` to the derivatives by a tile's outputs."""
        cdef Py_ssize_t n_classes = self.n_classes, v, true, k
        cdef vec is_true
        for v in range(self.sample.n_vectors(tile)):
            for k in range(n_classes):
                self.scratch[k * TILE] = splat(0)
            for true in range(n_classes):
                is_true = is_class(self.sample.targets[tile * TILE + v], true)
                for k in range(n_classes):
                    self.scratch[k * TILE] += is_true * splat(<float>self.slopes[true * n_classes + k])
            through_softmax(
                self.probabilities + tile * n_classes * TILE + v, self.scratch, n_classes,
                splat(self.sharpness) * self.sample.weights[tile * TILE + v], deltas + v,
            )

    cdef double judge(self) noexcept nogil:
        """Return the measure of `table`, and set `slopes`. Its rows' sums are fixed, so they have no slope."""
        cdef Py_ssize_t i, n_present = 0
        cdef double value = 0
        if self.measure == COST:
            memcpy(self.slopes, &self.costs[0, 0], self.n_classes * self.n_classes * sizeof(double))
            for i in range(self.n_classes * self.n_classes):
                value += self.slopes[i] * self.table[i]
            return value
        if self.measure == GMEAN:
            return self.gmean()
        if self.measure == MCC:
            return self.mcc()
        for i in range(self.judged.shape[0]):
            n_present += self.actual[self.judged[i]] > 0
        for i in range(self.judged.shape[0]):
            if self.actual[self.judged[i]] > 0:
                value += self.rate(self.judged[i], 1.0 / n_present)
        return value

    cdef void add_slopes(self, Py_ssize_t k, double by_hits, double by_decided) noexcept nogil:
        cdef Py_ssize_t true
        self.slopes[k * self.n_classes + k] += by_hits
        for true in range(self.n_classes):
            self.slopes[true * self.n_classes + k] += by_decided

    cdef double rate(self, Py_ssize_t k, double weight) noexcept nogil:
        """`weight` times class k's rate against the rest."""
        cdef double true_positives = self.table[k * self.n_classes + k], others = max(1 - self.actual[k], 1e-9)
        if self.measure == SPECIFICITY:
            self.add_slopes(k, weight / others, -weight / others)
            return weight * (1 - (self.decided[k] - true_positives) / others)
        # Precision, recall and F-beta all divide the true positives by a blend of predicted and actual ones.
        cdef double blend = 1 / (1 + self.beta * self.beta) if self.measure == FBETA else self.measure == PRECISION
        cdef double denominator = blend * self.decided[k] + (1 - blend) * self.actual[k] + TINY
        self.add_slopes(k, weight / denominator, -weight * blend * true_positives / (denominator * denominator))
        return weight * true_positives / denominator

    cdef double gmean(self) noexcept nogil:
        cdef Py_ssize_t n_classes = self.n_classes, k
        cdef double logs = 0, value
        for k in range(n_classes):
            logs += scalar_log(<float>((self.table[k * n_classes + k] + TINY) / (self.actual[k] + TINY)))
        value = first_lane(vec_exp(splat(<float>min(logs / n_classes, 0.0))))
        for k in range(n_classes):
            self.add_slopes(k, value / (n_classes * (self.table[k * n_classes + k] + TINY)), 0)
        return value

    cdef double mcc(self) noexcept nogil:
        cdef Py_ssize_t k
        cdef double covariance = 0, unlike_actual = TINY, unlike_decided = TINY, total = 0, root
        for k in range(self.n_classes):
            total += self.decided[k]
        for k in range(self.n_classes):
            covariance += self.table[k * self.n_classes + k] - self.actual[k] * self.decided[k]
            unlike_actual += fabs(self.actual[k] * (1 - self.actual[k]))
            unlike_decided += self.decided[k] * (total - self.decided[k])
        root = sqrt(unlike_actual * unlike_decided)
        for k in range(self.n_classes):
            self.add_slopes(k, 1 / root, (covariance * self.decided[k] / unlike_decided - self.actual[k]) / root)
        return covariance / root

    cdef double span(self) noexcept nogil:
        cdef double cheapest = INFINITY, regret
        cdef Py_ssize_t true, k
        if self.measure != COST:
            return 1
        for k in range(self.n_classes):
            regret = 0
            for true in range(self.n_classes):
                regret += self.actual[true] * fabs(self.costs[true, k] - self.costs[true, true])
            cheapest = regret if 0 < regret < cheapest else cheapest
        return cheapest if isfinite(cheapest) else 1
