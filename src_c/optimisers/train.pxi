# The one way in to the trainers: several specs, each on a batch of resamples.

@cython.final
cdef class Spec:
    """A network for `trainer` to train on each of n resamples. `fastboot._backend.Spec` explains the arrays.

    It starts from `origin`'s networks, or from `starts`, or at random. One row of `masks` may serve all.
    Transforms are learnt from the rows of `bases`, if that is given.
    `results` is (weights, center, scale, knots, status, n_iter, loss), which `train` fills.
    """

    cdef Trainer trainer
    cdef Spec origin
    cdef const int64_t[::1] numbers
    cdef const int32_t[:, ::1] counts, bases
    cdef const double[:, ::1] factors
    cdef const float[:, ::1] masks, starts, bias_shifts

    cdef readonly tuple results
    cdef float[:, ::1] weights
    cdef double[:, ::1] center, scale, knots
    cdef int8_t[::1] status
    cdef int32_t[::1] n_iter
    cdef double[::1] loss

    def __cinit__(
        self, Trainer trainer not None, const int64_t[::1] numbers not None, const int32_t[:, ::1] counts not None,
        const double[:, ::1] factors not None, const float[:, ::1] masks not None,
        Spec origin, const float[:, ::1] starts, const float[:, ::1] bias_shifts, const int32_t[:, ::1] bases=None,
    ):
        cdef Sample sample = trainer.problem.sample
        cdef Py_ssize_t n = numbers.shape[0], n_weights = trainer.problem.network.n_weights
        if origin is not None:
            starts = origin.weights
        require_shape("counts", counts.shape, n, sample.table.shape[0])
        self.bases = counts if bases is None else bases
        require_shape("bases", self.bases.shape, n, sample.table.shape[0])
        require_shape("factors", factors.shape, n, sample.n_classes)
        require_shape("masks", masks.shape, 1 if masks.shape[0] == 1 else n, n_weights)
        if starts is not None:
            require_shape("starts", starts.shape, n, n_weights)
        if bias_shifts is not None:
            require_shape("bias_shifts", bias_shifts.shape, n, trainer.problem.network.n_outputs)
        self.trainer, self.numbers, self.counts, self.factors = trainer, numbers, counts, factors
        self.masks, self.origin, self.starts, self.bias_shifts = masks, origin, starts, bias_shifts
        self.results = (
            np.zeros((n, n_weights), np.float32), *np.zeros((2, n, sample.n_inputs + 1)), np.zeros((n, sample.n_knots)),
            np.zeros(n, np.int8), np.zeros(n, np.int32), np.zeros(n),
        )
        self.weights, self.center, self.scale, self.knots, self.status, self.n_iter, self.loss = self.results

    cdef int train(self, const Py_ssize_t* order, Py_ssize_t n, uint64_t seed) except -1 nogil:
        """Train on the n resamples in `order`. A lane whose network has stopped takes the next."""
        cdef Py_ssize_t places[LANES]
        cdef Py_ssize_t n_begun = 0, n_active = 0
        cdef Run* runs = self.trainer.runs
        cdef int lane
        # A call that was cancelled leaves networks active.
        for lane in range(self.trainer.n_lanes):
            self.trainer.leave(lane)
        while True:
            for lane in range(self.trainer.n_lanes):
                if runs[lane].is_active and runs[lane].status != RUNNING:
                    self.trainer.finish(lane)
                    if not runs[lane].is_active:
                        self.keep(places[lane], runs + lane)
                        n_active -= 1
                while not runs[lane].is_active and n_begun < n:
                    places[lane] = order[n_begun]
                    n_active += self.begin(places[lane], lane, seed)
                    n_begun += 1
            if n_active == 0:
                return 0
            self.trainer.advance()

    cdef int begin(self, Py_ssize_t b, int lane, uint64_t seed) except -1 nogil:
        """Return whether there is anything to train."""
        cdef const float* mask = &self.masks[b % self.masks.shape[0], 0]
        self.trainer.problem.sample.hold(
            &self.counts[b, 0], &self.bases[b, 0], &self.factors[b, 0], self.trainer.reads_rows
        )
        self.trainer.problem.sample.read_transform(&self.center[b, 0], &self.scale[b, 0], &self.knots[b, 0])
        if self.origin is not None and self.origin.status[b] in (DIVERGED, STOPPED_EARLY):
            memcpy(&self.weights[b, 0], &self.starts[b, 0], self.weights.shape[1] * sizeof(float))
            self.status[b], self.loss[b] = self.origin.status[b], self.origin.loss[b]
            return False
        if self.starts is not None:
            self.warm_start(b, mask, <float*>self.trainer.lane_weights)
        self.trainer.begin(lane, self.starts is not None, mask, seed, <uint32_t>self.numbers[b])
        return True

    cdef void warm_start(self, Py_ssize_t b, const float* mask, float* weights) noexcept nogil:
        cdef Layer* last = self.trainer.problem.network.last
        cdef Py_ssize_t i
        memcpy(weights, &self.starts[b, 0], self.starts.shape[1] * sizeof(float))
        for i in range(last.n_units if self.bias_shifts is not None else 0):
            weights[last.start + i * (last.n_inputs + 1) + last.n_inputs] += self.bias_shifts[b, i]
        for i in range(self.starts.shape[1]):
            weights[i] *= mask[i]

    cdef void keep(self, Py_ssize_t b, const Run* run) noexcept nogil:
        cdef Py_ssize_t i
        self.status[b], self.n_iter[b], self.loss[b] = run.status, run.n_iter, run.loss
        # NaN throughout, so that nothing downstream can take a diverged network for a fitted one.
        for i in range(self.weights.shape[1]):
            self.weights[b, i] = NAN if run.status == DIVERGED else (<float*>self.trainer.lane_weights)[i]


cdef int train_in_turn(tuple specs, uint64_t seed) except -1:
    """Resample by resample, so that one packing serves them all."""
    cdef Arena arena = Arena()
    cdef Py_ssize_t n_specs = len(specs), n = (<Spec>specs[0]).numbers.shape[0] if specs else 0, b, i
    # A tuple cannot be read without the GIL, but it keeps alive what these point to.
    cdef void** each = <void**>arena.take(n_specs, sizeof(void*))
    for i in range(n_specs):
        each[i] = <void*>specs[i]
    with nogil:
        for b in range(n):
            for i in range(n_specs):
                (<Spec>each[i]).train(&b, 1, seed)
    return 0


cdef int train_in_lanes(Spec spec, uint64_t seed) except -1:
    """The longest resamples first, so that neighbours are about as long, and need little padding."""
    cdef const Py_ssize_t[::1] order = np.argsort(-np.count_nonzero(spec.counts, axis=1))
    with nogil:
        return spec.train(&order[0], order.shape[0], seed)


def train(specs, uint64_t seed, monitor, int interval):
    """Train every `Spec`, each after any that it starts from.

    Unless it is None, `monitor(weights)` is called every `interval` iterations; true stops that network.
    """
    cdef tuple held = tuple(specs)
    cdef Py_ssize_t first = 0, i
    cdef Spec spec
    for spec in held:
        require(spec is not None, "a spec is None")
        require(spec.numbers.shape[0] == (<Spec>held[0]).numbers.shape[0], "specs need equally many resamples")
        if monitor is not None:
            spec.trainer.problem.require_one_lane()
    try:
        for spec in held:
            spec.trainer.monitor, spec.trainer.monitor_interval = monitor, 0 if monitor is None else max(interval, 1)
        for i, spec in enumerate(held):
            if spec.trainer.n_lanes > 1:
                train_in_turn(held[first:i], seed)
                train_in_lanes(spec, seed)
                first = i + 1
        train_in_turn(held[first:], seed)
    finally:
        for spec in held:
            spec.trainer.monitor, spec.trainer.monitor_interval = None, 0
