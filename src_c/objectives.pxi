# What training minimises. An objective sees a network's raw outputs: one logit for two classes (that
# of class 1), a logit per class for more, and a standardised value for regression.

cdef class Objective:
    """The seam for objectives. One that is a weighted sum over rows overrides `tile`.

    One that needs every row's output before any gradient, such as AUC, sets `needs_all_rows` and
    overrides `whole`. Either returns the loss, and writes its derivatives by the outputs to `deltas`.
    """

    cdef Arena arena
    cdef Sample sample
    cdef Packing rows  # that `tile` is given: the sample's, unless a problem has a resample in each lane
    cdef Py_ssize_t n_outputs
    cdef readonly bint needs_all_rows
    # A row whose loss is below this is surely classified correctly; 0 if the objective cannot tell.
    cdef double sure_loss
    # While this is set, `tile` may leave out of the loss any part that is always finite.
    cdef bint is_hurried

    def __cinit__(self, Sample sample not None, *settings):
        self.arena = Arena()
        self.sample = self.rows = sample
        self.n_outputs = sample.n_classes if sample.n_classes > 2 else 1

    cdef vec tile(
        self, const vec* outputs, const vec* targets, const vec* weights, vec* deltas, int n_vectors
    ) noexcept nogil:
        """Each lane's loss is kept apart, as the lanes may belong to different networks."""
        return splat(NAN)

    cdef double whole(self, const vec* outputs, vec* deltas) except? -1 nogil:
        """Both arrays hold all the sample's tiles in turn. `deltas` arrives as zeros."""
        return NAN


cdef inline vec softmax(const vec* logits, Py_ssize_t n_classes, vec* shares) noexcept nogil:
    """Write one vector of rows' probabilities to `shares`, and return the log of their normaliser."""
    cdef vec top = logits[0], total = splat(0), inverse
    cdef Py_ssize_t k
    for k in range(1, n_classes):
        top = at_least(logits[k * TILE], top)
    for k in range(n_classes):
        shares[k * TILE] = vec_exp(logits[k * TILE] - top)
        total = total + shares[k * TILE]
    inverse = splat(1) / total
    for k in range(n_classes):
        shares[k * TILE] = shares[k * TILE] * inverse
    return top + vec_log(total)


cdef class CrossEntropy(Objective):
    """-log of the true class's probability (Khalid 2008, Eq 9, with its sign corrected)."""

    def __cinit__(self, Sample sample not None):
        require(sample.n_classes > 0, "cross-entropy needs classes")
        # Any loss under log 2 would do. This one leaves a margin.
        self.sure_loss = 0.3

    cdef vec tile(
        self, const vec* outputs, const vec* targets, const vec* weights, vec* deltas, int n_vectors
    ) noexcept nogil:
        if self.n_outputs == 1:
            return logistic_loss(outputs, targets, weights, deltas, n_vectors, self.is_hurried)
        return softmax_loss(outputs, self.n_outputs, targets, weights, deltas, n_vectors)


cdef inline vec logistic_loss(
    const vec* outputs, const vec* targets, const vec* weights, vec* deltas, int n_vectors, bint is_hurried
) noexcept nogil:
    cdef vec loss = splat(0), sign, against, wrong
    cdef int v
    # Two short loops and not one long one: the processor can then overlap several rows' chains.
    for v in range(n_vectors):
        deltas[v] = vec_exp(-vec_abs(outputs[v]))
    for v in range(n_vectors):
        # In terms of the logit against the true class, neither a small loss nor its slope cancels.
        sign = splat(1) - splat(2) * targets[v]
        against = sign * outputs[v]
        wrong = if_greater(against, splat(0), splat(1), deltas[v]) / (splat(1) + deltas[v])
        loss = loss + weights[v] * (at_least(against, splat(0)) + (deltas[v] if is_hurried else vec_log1p(deltas[v])))
        deltas[v] = weights[v] * sign * wrong
    return loss


cdef inline vec softmax_loss(
    const vec* outputs, Py_ssize_t n_classes, const vec* targets, const vec* weights, vec* deltas, int n_vectors
) noexcept nogil:
    cdef vec loss = splat(0), row_loss, truth
    cdef Py_ssize_t k, v
    for v in range(n_vectors):
        row_loss = softmax(outputs + v, n_classes, deltas + v)
        for k in range(n_classes):
            truth = is_class(targets[v], k)
            row_loss = row_loss - truth * outputs[k * TILE + v]
            deltas[k * TILE + v] = weights[v] * (deltas[k * TILE + v] - truth)
        loss = loss + weights[v] * row_loss
    return loss


cdef class SquaredError(Objective):
    """Half the squared gap between the target and the value, or the probabilities, that a network gives."""

    def __cinit__(self, Sample sample not None):
        # A wrong decision leaves a gap of at least 1/2, and so a loss of at least 1/8.
        self.sure_loss = 0.05 if sample.n_classes else 0

    cdef vec tile(
        self, const vec* outputs, const vec* targets, const vec* weights, vec* deltas, int n_vectors
    ) noexcept nogil:
        cdef vec loss = splat(0), gap, share, mean_gap
        cdef Py_ssize_t k, v
        for v in range(n_vectors):
            if self.sample.n_classes == 0:
                gap = outputs[v] - targets[v]
                loss = loss + weights[v] * gap * gap
                deltas[v] = weights[v] * gap
            elif self.n_outputs == 1:
                share = vec_logistic(outputs[v])
                gap = share - targets[v]
                loss = loss + weights[v] * gap * gap
                deltas[v] = weights[v] * gap * share * vec_logistic(-outputs[v])
            else:
                softmax(outputs + v, self.n_outputs, deltas + v)
                mean_gap = splat(0)
                for k in range(self.n_outputs):
                    gap = deltas[k * TILE + v] - is_class(targets[v], k)
                    loss = loss + weights[v] * gap * gap
                    mean_gap = mean_gap + deltas[k * TILE + v] * gap
                for k in range(self.n_outputs):
                    share = deltas[k * TILE + v]
                    deltas[k * TILE + v] = weights[v] * share * (share - is_class(targets[v], k) - mean_gap)
        return splat(0.5) * loss


cdef class Callback(Objective):
    """An objective written in Python, on the sample's packed rows.

    `function(outputs)` takes float32 (n_rows, n_outputs), and returns the loss and its derivatives in
    the same form.
    """

    cdef object function

    def __cinit__(self, Sample sample not None, function):
        self.function = function
        self.needs_all_rows = True

    cdef double whole(self, const vec* outputs, vec* deltas) except? -1 nogil:
        with gil:
            return self.call(outputs, deltas)

    cdef double call(self, const vec* outputs, vec* deltas) except? -1:
        cdef Py_ssize_t n_rows = self.sample.n_rows, r, k
        array = np.empty((n_rows, self.n_outputs), dtype=np.float32)
        cdef float[:, ::1] given = array
        for r in range(n_rows):
            for k in range(self.n_outputs):
                given[r, k] = cell(outputs, self.n_outputs, r, k)[0]
        loss, gradient = self.function(array)
        cdef const float[:, ::1] returned = np.ascontiguousarray(gradient, dtype=np.float32)
        require_size("the objective's gradient", returned.shape[0], n_rows)
        require_size("the objective's gradient", returned.shape[1], self.n_outputs)
        for r in range(n_rows):
            for k in range(self.n_outputs):
                cell(deltas, self.n_outputs, r, k)[0] = returned[r, k]
        return loss
