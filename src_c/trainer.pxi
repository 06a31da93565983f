# What all trainers share: the start, the stopping rules and restarts.

# The same numbers as in fastboot/_codes.py. RUNNING never leaves the kernels.
cpdef enum Status:
    CONVERGED = 0
    MAX_ITER = 1
    DIVERGED = 2
    NOT_FITTED = 3
    STOPPED_EARLY = 4
    RUNNING = 5

cdef enum:
    # One slow iteration is common in the middle of a descent; this many in a row end it.
    SLOW_ITERATIONS = 3

# A loss that heads for 0 keeps improving in relative terms, so below this the tolerance is absolute.
cdef double SMALL_LOSS = 1e-3
# A run that ends this many times above its start has diverged, though its numbers are finite.
cdef double DIVERGED_RATIO = 10


cdef class Trainer:
    """Minimises a problem's loss. A subclass overrides `descend`, and takes its settings last.

    With `must_fit`, training ends once every row of the sample is classified correctly, and starts
    again from new weights, at most `max_restarts` times, if it ends otherwise.
    """

    cdef Arena arena
    cdef Problem problem
    cdef Py_ssize_t n_vectors
    cdef int max_iter, max_restarts
    cdef double tol
    cdef bint must_fit
    cdef bint reads_rows  # and not tiles
    cdef object monitor
    cdef int monitor_interval

    cdef uint64_t seed
    cdef uint32_t number
    cdef vec* weights
    cdef vec* gradient
    cdef double loss
    cdef int n_iter, n_slow

    def __cinit__(
        self, Problem problem not None, int max_iter, double tol, bint must_fit, int max_restarts, *settings
    ):
        require(problem.sample.n_classes > 0 or not must_fit, "must_fit needs classes")
        self.problem, self.n_vectors = problem, problem.n_vectors
        self.max_iter, self.tol, self.must_fit, self.max_restarts = max_iter, tol, must_fit, max_restarts
        self.arena = Arena()
        self.weights = self.arena.vectors(self.n_vectors)
        self.gradient = self.arena.vectors(self.n_vectors)

    cdef int run(self, bint warm, uint64_t seed, uint32_t number, float* out) except -1 nogil:
        cdef Stream stream
        cdef Py_ssize_t i
        cdef int status, restarts = 0
        self.seed, self.number = seed, number
        open_stream(&stream, seed, START, number)
        while True:
            if restarts or not warm:
                self.problem.randomise(&stream, self.weights)
            status = self.attempt()
            if not self.must_fit or status == STOPPED_EARLY:
                break
            if status != DIVERGED:
                status = CONVERGED if self.problem.fits_sample(self.weights) else NOT_FITTED
            if status == CONVERGED or restarts >= self.max_restarts:
                break
            restarts += 1
        # NaN throughout, so that nothing downstream can take a diverged network for an answer.
        for i in range(self.problem.network.n_weights):
            out[i] = NAN if status == DIVERGED else (<float*>self.weights)[i]
        return status

    cdef int attempt(self) except -1 nogil:
        self.n_iter = self.n_slow = 0
        self.loss = self.problem.evaluate(self.weights, self.gradient)
        cdef double limit = DIVERGED_RATIO * max(fabs(self.loss), 1.0)
        cdef int status = self.descend() if self.max_iter > 0 and isfinite(self.loss) else MAX_ITER
        if not (self.loss <= limit and isfinite(self.loss + dot(self.weights, self.weights, self.n_vectors))):
            self.loss = NAN
            return DIVERGED
        return status

    cdef int descend(self) except -1 nogil:
        """From `weights`, with their `loss` and `gradient`, iterate until `finish_iteration` gives a status."""
        return MAX_ITER

    cdef int finish_iteration(self, double loss) except -1 nogil:
        """Record the loss at the new weights, and return RUNNING or the reason to stop."""
        cdef double change = fabs(self.loss - loss)
        self.loss = loss
        self.n_iter += 1
        self.n_slow = self.n_slow + 1 if change < self.tol * max(fabs(loss), SMALL_LOSS) else 0
        if not isfinite(loss):
            return DIVERGED
        if self.monitor_interval and self.n_iter % self.monitor_interval == 0 and self.monitor_stops():
            return STOPPED_EARLY
        if self.n_slow >= SLOW_ITERATIONS or (self.must_fit and self.surely_fits()):
            return CONVERGED
        return MAX_ITER if self.n_iter >= self.max_iter else RUNNING

    cdef bint surely_fits(self) noexcept nogil:
        """Whether the summed loss is too small for even the lightest row to be wrong."""
        cdef double sure_loss = self.problem.objective.sure_loss
        cdef double lightest = min(self.problem.sample.lightest, 1 / self.problem.sample.total)
        return sure_loss > 0 and self.problem.mean_objective < sure_loss * lightest

    cdef int monitor_stops(self) except -1 with gil:
        array = np.empty(self.problem.network.n_weights, dtype=np.float32)
        cdef float[::1] weights = array
        memcpy(&weights[0], self.weights, weights.shape[0] * sizeof(float))
        return bool(self.monitor(array))
