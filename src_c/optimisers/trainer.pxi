# What all trainers share: the start, the stopping rules and restarts.
#
# A trainer has one network, or one in each lane. These begin and stop at their own times, so a trainer is no loop but
# a step, and each of its updates of vectors is made only in the lanes that are `chosen` for it.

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


# One network in training.
cdef struct Run:
    bint is_active, is_fresh  # A fresh one has weights whose loss is not yet known.
    bint surely_fits
    int status, n_iter, n_slow, restarts
    uint32_t number
    double loss, limit
    double correct_below  # Under this mean objective, not even the lightest row can be wrong.
    const float* mask
    Stream starts


cdef class Trainer:
    """Minimises the losses of a problem's networks. A subclass overrides `advance`, and takes its settings last.

    With `must_fit`, training ends once every row of the sample is classified correctly, and starts
    again from new weights, at most `max_restarts` times, if it ends otherwise.
    """

    cdef Arena arena
    cdef Problem problem
    cdef Py_ssize_t n_vectors
    cdef int n_lanes, max_iter, max_restarts
    cdef double tol
    cdef bint must_fit
    cdef bint reads_rows  # and not tiles
    cdef object monitor
    cdef int monitor_interval

    cdef uint64_t seed
    cdef Run* runs
    cdef vec* weights
    cdef vec* gradient
    cdef vec* lane_weights  # one network's weights, on their way in or out

    def __cinit__(
        self, Problem problem not None, int max_iter, double tol, bint must_fit, int max_restarts, *settings
    ):
        require(problem.sample.n_classes > 0 or not must_fit, "must_fit needs classes")
        self.problem, self.n_vectors, self.n_lanes = problem, problem.n_vectors, problem.n_lanes
        self.max_iter, self.tol, self.must_fit, self.max_restarts = max_iter, tol, must_fit, max_restarts
        self.arena = Arena()
        self.runs = <Run*>self.arena.take(self.n_lanes, sizeof(Run))
        self.weights = self.arena.vectors(self.n_vectors)
        self.gradient = self.arena.vectors(self.n_vectors)
        self.lane_weights = self.arena.vectors(problem.network.n_vectors)

    cdef int advance(self) except -1 nogil:
        """Take every network that is active a pass further at least, and set the status of any that stops."""
        return 0

    cdef int begin(self, int lane, bint warm, const float* mask, uint64_t seed, uint32_t number) except -1 nogil:
        """Start a network on the resample that the sample holds: from `lane_weights` if `warm`, or else at random."""
        cdef Run* run = self.runs + lane
        cdef double lightest = min(self.problem.sample.lightest, 1 / self.problem.sample.total)
        self.problem.rows.enter(lane)
        self.problem.write_lane(lane, mask, self.problem.mask)
        self.seed, run.number, run.mask, run.restarts, run.is_active = seed, number, mask, 0, True
        run.correct_below = self.problem.objective.correct_below * lightest if self.must_fit else 0
        open_stream(&run.starts, seed, START, number)
        return self.attempt(lane, warm)

    cdef int attempt(self, int lane, bint warm) except -1 nogil:
        cdef Run* run = self.runs + lane
        if not warm:
            self.problem.randomise(lane, &run.starts, run.mask, self.lane_weights)
        self.problem.write_lane(lane, <float*>self.lane_weights, self.weights)
        run.status, run.n_iter, run.n_slow, run.is_fresh, run.surely_fits = RUNNING, 0, 0, True, False
        return 0

    cdef int finish(self, int lane) except -1 nogil:
        """Settle the status of a network that has stopped, and copy it to `lane_weights`; or start it again."""
        cdef Run* run = self.runs + lane
        cdef Py_ssize_t n_vectors = self.problem.network.n_vectors
        cdef bint fits
        self.problem.read_lane(lane, self.weights, <float*>self.lane_weights)
        if not (run.loss <= run.limit and isfinite(run.loss + dot(self.lane_weights, self.lane_weights, n_vectors))):
            run.status, run.loss = DIVERGED, NAN
        if self.must_fit and run.status != STOPPED_EARLY:
            if run.status != DIVERGED:
                fits = run.surely_fits or self.problem.fits_sample(lane, self.weights)
                run.status = CONVERGED if fits else NOT_FITTED
            if run.status != CONVERGED and run.restarts < self.max_restarts:
                run.restarts += 1
                return self.attempt(lane, False)
        self.leave(lane)
        return 0

    @cython.final
    cdef inline void leave(self, int lane) noexcept nogil:
        self.runs[lane].is_active = False
        self.problem.rows.leave(lane)

    @cython.final
    cdef inline bint is_moving(self, int lane) noexcept nogil:
        return self.runs[lane].is_active and not self.runs[lane].is_fresh

    @cython.final
    cdef inline int record(self, int lane, double loss) except -1 nogil:
        """Record the loss at a network's first weights, or at those after an iteration, and set its status."""
        cdef Run* run = self.runs + lane
        cdef double change = fabs(run.loss - loss)
        run.loss = loss
        if run.is_fresh:
            run.is_fresh, run.limit = False, DIVERGED_RATIO * max(fabs(loss), 1.0)
        else:
            run.n_iter += 1
            run.n_slow = run.n_slow + 1 if change < self.tol * max(fabs(loss), SMALL_LOSS) else 0
            run.surely_fits = run.correct_below > 0 and self.problem.mean_objectives[lane] < run.correct_below
        if not isfinite(loss):
            run.status = DIVERGED
        elif self.monitor_interval and run.n_iter and run.n_iter % self.monitor_interval == 0 and self.monitor_stops():
            run.status = STOPPED_EARLY
        elif run.n_slow >= SLOW_ITERATIONS or run.surely_fits:
            run.status = CONVERGED
        elif run.n_iter >= self.max_iter:
            run.status = MAX_ITER
        return 0

    cdef int monitor_stops(self) except -1 with gil:
        array = np.empty(self.problem.network.n_weights, dtype=np.float32)
        cdef float[::1] weights = array
        memcpy(&weights[0], self.weights, weights.shape[0] * sizeof(float))
        return bool(self.monitor(array))
