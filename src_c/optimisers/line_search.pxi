# A line search for the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, chapter 3).
# A pass gives the slope with the loss at no extra cost, so two points settle a cubic.
# Each lane has its network's search. Their ways part at every trial, so masks do the work of branches.

# The loss is counted from the start of the search, which leaves float32 enough digits.
cdef struct Point:
    vec step, loss, slope

cdef enum:
    MAX_TRIALS = 24
    # After this many trials any real decrease is taken: at a ReLU's kink the slope never flattens.
    PATIENT_TRIALS = 6

cdef float SUFFICIENT_DECREASE = 1e-4
# A gain below this share of the loss is lost in the rounding of float32.
cdef double RESOLUTION = 1e-9


cdef inline Point point_where(vec chosen, Point then, Point otherwise) noexcept nogil:
    return Point(
        where(chosen, then.step, otherwise.step), where(chosen, then.loss, otherwise.loss),
        where(chosen, then.slope, otherwise.slope),
    )


cdef inline vec cubic_minimum(Point a, Point b) noexcept nogil:
    """The step at the minimum of the cubic through two points, a before b; NaN if it has none."""
    cdef vec bend = a.slope + b.slope - splat(3) * (a.loss - b.loss) / (a.step - b.step)
    cdef vec square = bend * bend - a.slope * b.slope
    cdef vec root = if_greater(splat(0), square, splat(NAN), square * vec_inverse_root(square))
    return b.step - (b.step - a.step) * (b.slope + root - bend) / (b.slope - a.slope + splat(2) * root)


cdef inline vec step_between(Point low, Point high) noexcept nogil:
    """Kept off both ends, so that the bracket always shrinks."""
    cdef vec step = cubic_minimum(low, high), margin = splat(0.05) * (high.step - low.step)
    cdef vec inside = at_most(at_least(step, low.step + margin), high.step - margin)
    return if_greater(splat(INFINITY), vec_abs(step), inside, low.step + splat(4) * margin)


cdef inline vec step_beyond(Point before, Point low) noexcept nogil:
    cdef vec step = cubic_minimum(before, low)
    cdef vec further = at_most(at_least(step, splat(1.2) * low.step), splat(8) * low.step)
    return if_greater(step, low.step, further, splat(4) * low.step)


# The searches along the networks' directions. `step` is on trial.
cdef struct Search:
    Point before, low, high
    vec step, start_slope, n_trials, is_steepest


cdef inline vec check_trial(Search* search, Point end, float flatness) noexcept nogil:
    """Return 1 where the search has arrived. Elsewhere, set the next step to try."""
    cdef vec zero = splat(0), one = splat(1)
    cdef vec decreased = if_greater(splat(SUFFICIENT_DECREASE) * end.step * search.start_slope, end.loss, one, zero)
    cdef vec falls = if_greater(zero, end.slope, decreased, zero)
    search.before, search.low = point_where(falls, search.low, search.before), point_where(falls, end, search.low)
    search.high, search.n_trials = point_where(falls, search.high, end), search.n_trials + one
    search.step = if_greater(
        splat(INFINITY), search.high.step,
        step_between(search.low, search.high), step_beyond(search.before, search.low),
    )
    return if_greater(
        -splat(flatness) * search.start_slope, vec_abs(end.slope), decreased,
        if_greater(search.n_trials, splat(PATIENT_TRIALS), decreased, zero),
    )


cdef class LineSearchTrainer(Trainer):
    """Searches along directions that a subclass chooses in `turn`."""

    cdef Search* search
    cdef vec* direction
    # Where the search began.
    cdef vec* old_weights
    cdef vec* old_gradient
    cdef float flatness  # a step is accepted once the slope has shrunk by this factor

    def __cinit__(self, *settings):
        self.search = <Search*>self.arena.take(1, sizeof(Search))
        self.direction = self.arena.vectors(self.n_vectors)
        self.old_weights = self.arena.vectors(self.n_vectors)
        self.old_gradient = self.arena.vectors(self.n_vectors)

    cdef void forget(self, vec chosen) noexcept nogil:
        """Drop what earlier iterations taught, before a step of steepest descent."""

    cdef vec turn(self, vec chosen, vec steps, vec start_slopes, vec end_slopes) noexcept nogil:
        """Set the next `direction` of the networks whose searches have arrived, and return its first trial step."""
        return splat(0)

    cdef int advance(self) except -1 nogil:
        """Try one step of each search."""
        cdef Search* search = self.search
        cdef Point end = Point(search.step, splat(0), splat(0))
        cdef vec active = splat(0), moving = splat(0), least_gain = splat(0), arrived, failed, ended, steps
        cdef int lanes[LANES]
        cdef int lane, i
        for lane in range(self.n_lanes):
            self.problem.set_lane(lane, self.runs[lane].is_active, &active)
            self.problem.set_lane(lane, self.is_moving(lane), &moving)
            self.problem.set_lane(lane, RESOLUTION * fabs(self.runs[lane].loss), &least_gain)
        add_scaled_where(moving, self.weights, self.old_weights, end.step, self.direction, self.n_vectors)
        self.problem.project(moving, self.weights)
        self.problem.evaluate(self.weights, self.gradient)
        for lane in range(self.n_lanes):
            self.problem.set_lane(lane, self.problem.losses[lane] - self.runs[lane].loss, &end.loss)
        end.slope = self.problem.dots(self.gradient, self.direction)

        arrived = where(moving, check_trial(search, end, self.flatness), active)
        failed = if_greater(least_gain, -search.step * search.start_slope, active - arrived, splat(0))
        failed = if_greater(splat(MAX_TRIALS), search.n_trials, failed, active - arrived)
        for i in range(self.list_lanes(arrived, lanes)):
            self.record(lanes[i], self.problem.losses[lanes[i]])
        if lane_sum(failed):
            self.converge(failed * search.is_steepest)
            set_scaled_where(failed, self.weights, splat(1), self.old_weights, self.n_vectors)
            set_scaled_where(failed, self.gradient, splat(1), self.old_gradient, self.n_vectors)
        # A lone network waits for its search to end; in the lanes, some search has nearly always ended.
        ended = arrived + failed
        if self.n_lanes > 1 or in_lane(&ended, 0):
            steps = self.turn(arrived * moving, end.step, search.start_slope, end.slope)
            self.begin_searches(ended, where(arrived * moving, steps, splat(0)))
        return 0

    @cython.final
    cdef inline int list_lanes(self, vec chosen, int* out) noexcept nogil:
        """Return how many are `chosen`. With no branch here: which they are cannot be predicted."""
        cdef int n_chosen = 0, lane
        for lane in range(self.n_lanes):
            out[n_chosen] = lane
            n_chosen += in_lane(&chosen, lane) > 0
        return n_chosen

    @cython.final
    cdef inline void converge(self, vec chosen) noexcept nogil:
        """Stop those of the `chosen` networks that are still running."""
        cdef int lane
        for lane in range(self.n_lanes if lane_sum(chosen) else 0):
            if in_lane(&chosen, lane) and self.runs[lane].status == RUNNING:
                self.runs[lane].status = CONVERGED

    cdef void begin_searches(self, vec chosen, vec steps) noexcept nogil:
        """Where there is no step to try, or the direction does not lead down, take the steepest."""
        cdef Search* search = self.search
        cdef vec zero = splat(0), slopes, steepest
        cdef Point start
        self.problem.confine(chosen, self.weights, self.gradient, self.direction)
        slopes = self.problem.dots(self.gradient, self.direction)
        steepest = where(steps, where(-slopes, zero, chosen), chosen)
        if lane_sum(steepest):
            self.forget(steepest)
            set_scaled_where(steepest, self.direction, splat(-1), self.gradient, self.n_vectors)
            slopes = self.problem.dots(self.gradient, self.direction)
        set_scaled_where(chosen, self.old_weights, splat(1), self.weights, self.n_vectors)
        set_scaled_where(chosen, self.old_gradient, splat(1), self.gradient, self.n_vectors)
        start = Point(zero, zero, slopes)
        search.before, search.low = point_where(chosen, start, search.before), point_where(chosen, start, search.low)
        search.high.step = where(chosen, splat(INFINITY), search.high.step)
        steps = where(steepest, at_most(vec_inverse_root(-slopes), splat(10)), steps)
        search.step = where(chosen, steps, search.step)
        search.start_slope = where(chosen, slopes, search.start_slope)
        search.n_trials = where(chosen, zero, search.n_trials)
        search.is_steepest = where(chosen, steepest, search.is_steepest)
        self.converge(where(-slopes, zero, chosen))
