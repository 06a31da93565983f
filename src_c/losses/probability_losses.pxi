# Losses of the classes' probabilities, row by row.

cdef inline void class_probabilities(const vec* logits, Py_ssize_t n_classes, vec* probabilities) noexcept nogil:
    """Write one vector of rows' probabilities of every class, even where two classes share one logit."""
    if n_classes > 2:
        softmax(logits, n_classes, probabilities)
    else:
        probabilities[0], probabilities[TILE] = vec_logistic(-logits[0]), vec_logistic(logits[0])


cdef inline void through_softmax(
    const vec* probabilities, const vec* slopes, Py_ssize_t n_classes, vec factor, vec* deltas
) noexcept nogil:
    """From `slopes`, the derivatives by the probabilities, to `factor` times those by the logits."""
    cdef vec mean = splat(0)
    cdef Py_ssize_t k
    if n_classes == 2:
        deltas[0] = factor * probabilities[0] * probabilities[TILE] * (slopes[TILE] - slopes[0])
        return
    for k in range(n_classes):
        mean = mean + probabilities[k * TILE] * slopes[k * TILE]
    for k in range(n_classes):
        deltas[k * TILE] = factor * probabilities[k * TILE] * (slopes[k * TILE] - mean)


cdef class ProbabilityLoss(Objective):
    """A loss of each row's probabilities. A subclass overrides `row_loss`."""

    # One vector of rows; class k is at k * TILE.
    cdef vec* probabilities
    cdef vec* slopes

    def __cinit__(self, Sample sample not None, *settings):
        require(sample.n_classes > 0, "this objective needs classes")
        self.probabilities = self.arena.vectors(sample.n_classes * TILE)
        self.slopes = self.arena.vectors(sample.n_classes * TILE)

    cdef void prepare(self) noexcept nogil:
        """Work out whatever depends on the loaded sample."""

    cdef void row_loss(self, const vec* targets, vec* losses) noexcept nogil:
        """From `probabilities`, write one vector of `losses`, and their derivatives to `slopes`."""

    cdef vec tile(
        self, const vec* outputs, const vec* targets, const vec* weights, vec* deltas, int n_vectors
    ) noexcept nogil:
        cdef vec loss = splat(0), losses = splat(0)
        cdef int v
        self.prepare()
        for v in range(n_vectors):
            class_probabilities(outputs + v, self.sample.n_classes, self.probabilities)
            self.row_loss(targets + v, &losses)
            loss = loss + weights[v] * losses
            through_softmax(self.probabilities, self.slopes, self.sample.n_classes, weights[v], deltas + v)
        return loss


cdef class FigureOfMerit(ProbabilityLoss):
    """The mean over the wrong classes of logistic(margin - steepness * (the true class's lead))."""

    cdef float steepness, margin

    def __cinit__(self, sample, float steepness, float margin):
        self.steepness, self.margin = steepness, margin

    cdef void row_loss(self, const vec* targets, vec* losses) noexcept nogil:
        cdef Py_ssize_t n_classes = self.sample.n_classes, k
        cdef vec of_true_class = splat(0), total_slope = splat(0), each = splat(<float>(1.0 / (n_classes - 1)))
        cdef vec steepness = splat(self.steepness), behind, loss
        losses[0] = splat(0)
        for k in range(n_classes):
            of_true_class = of_true_class + is_class(targets[0], k) * self.probabilities[k * TILE]
        for k in range(n_classes):
            behind = splat(self.margin) - steepness * (of_true_class - self.probabilities[k * TILE])
            loss = (splat(1) - is_class(targets[0], k)) * each * vec_logistic(behind)
            self.slopes[k * TILE] = steepness * loss * vec_logistic(-behind)
            losses[0] = losses[0] + loss
            total_slope = total_slope + self.slopes[k * TILE]
        for k in range(n_classes):
            self.slopes[k * TILE] = self.slopes[k * TILE] - is_class(targets[0], k) * total_slope


cdef class CostSensitiveError(ProbabilityLoss):
    """Half the squared error of the probabilities, each class's weighted by its entry of `factors`.

    `costs` is (n_classes, n_classes) with true classes as rows and a zero diagonal.
    """

    cdef const double[:, ::1] costs
    cdef bint squared
    cdef vec* factors

    def __cinit__(self, Sample sample not None, const double[:, ::1] costs not None, bint squared):
        require_size("costs", costs.shape[0], sample.n_classes)
        require_size("costs", costs.shape[1], sample.n_classes)
        # Only their ratios matter, and these have squares that a float holds.
        self.costs, self.squared = np.divide(costs, np.abs(costs).max() or 1), squared
        self.factors = self.arena.vectors(sample.n_classes * sample.n_classes)

    cdef void prepare(self) noexcept nogil:
        """The true class's factor is the expected cost of mistaking it, and averages 1 over the rows."""
        cdef const vec* priors = self.rows.priors
        cdef Py_ssize_t n_classes = self.sample.n_classes, true, k
        cdef vec expected, others, cost, mean = splat(0)
        for true in range(n_classes):
            expected = others = splat(0)
            for k in range(n_classes):
                expected = expected + priors[k] * splat(<float>self.costs[true, k])
                others = others + priors[k] if k != true else others
            expected = if_greater(others, splat(0), expected / others, splat(1))
            for k in range(n_classes):
                cost = splat(<float>self.costs[true, k]) if k != true else expected
                self.factors[true * n_classes + k] = cost * cost if self.squared else cost
            mean = mean + priors[true] * self.factors[true * n_classes + true]
        mean = if_greater(mean, splat(0), mean, splat(1))
        for k in range(n_classes * n_classes):
            self.factors[k] = self.factors[k] / mean

    cdef void row_loss(self, const vec* targets, vec* losses) noexcept nogil:
        cdef Py_ssize_t n_classes = self.sample.n_classes, true, k
        cdef vec factor, residual
        losses[0] = splat(0)
        for k in range(n_classes):
            factor = splat(0)
            for true in range(n_classes):
                factor = factor + is_class(targets[0], true) * self.factors[true * n_classes + k]
            residual = self.probabilities[k * TILE] - is_class(targets[0], k)
            self.slopes[k * TILE] = factor * residual
            losses[0] = losses[0] + splat(0.5) * factor * residual * residual
