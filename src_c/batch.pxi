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

    cdef int train(self, Py_ssize_t b, uint64_t seed) except -1 nogil:
        cdef size_t size = self.weights.shape[1] * sizeof(float)
        self.trainer.problem.sample.hold(
            &self.counts[b, 0], &self.bases[b, 0], &self.factors[b, 0], self.trainer.reads_rows
        )
        self.trainer.problem.sample.read_transform(&self.center[b, 0], &self.scale[b, 0], &self.knots[b, 0])
        if self.origin is not None and self.origin.status[b] in (DIVERGED, STOPPED_EARLY):
            memcpy(&self.weights[b, 0], &self.starts[b, 0], size)
            self.status[b], self.loss[b] = self.origin.status[b], self.origin.loss[b]
            return 0
        memcpy(self.trainer.problem.mask, &self.masks[b % self.masks.shape[0], 0], size)
        if self.starts is not None:
            self.warm_start(b, <float*>self.trainer.weights)
        self.status[b] = self.trainer.run(self.starts is not None, seed, <uint32_t>self.numbers[b], &self.weights[b, 0])
        self.n_iter[b], self.loss[b] = self.trainer.n_iter, self.trainer.loss
        return 0

    cdef void warm_start(self, Py_ssize_t b, float* weights) noexcept nogil:
        cdef Layer* last = self.trainer.problem.network.last
        cdef Py_ssize_t i
        memcpy(weights, &self.starts[b, 0], self.starts.shape[1] * sizeof(float))
        for i in range(last.n_units if self.bias_shifts is not None else 0):
            weights[last.start + i * (last.n_inputs + 1) + last.n_inputs] += self.bias_shifts[b, i]
        for i in range(self.starts.shape[1]):
            weights[i] *= (<float*>self.trainer.problem.mask)[i]


def train(specs, uint64_t seed, monitor, int interval):
    """Train every `Spec`, resample by resample, so that one packing serves them all.

    Unless it is None, `monitor(weights)` is called every `interval` iterations; true stops that network.
    """
    cdef tuple held = tuple(specs)
    cdef Arena arena = Arena()
    cdef Py_ssize_t n_specs = len(held), n = 0, b, i
    # A tuple cannot be read without the GIL, but it keeps alive what these point to.
    cdef void** each = <void**>arena.take(n_specs, sizeof(void*))
    cdef Spec spec
    for i, spec in enumerate(held):
        require(spec is not None and (i == 0 or spec.numbers.shape[0] == n), "specs need equally many resamples")
        each[i], n = <void*>spec, spec.numbers.shape[0]
        spec.trainer.monitor, spec.trainer.monitor_interval = monitor, 0 if monitor is None else max(interval, 1)
    try:
        with nogil:
            for b in range(n):
                for i in range(n_specs):
                    (<Spec>each[i]).train(b, seed)
    finally:
        for spec in held:
            spec.trainer.monitor, spec.trainer.monitor_interval = None, 0
