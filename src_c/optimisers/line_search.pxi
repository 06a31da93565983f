# A line search for the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, chapter 3).
# A pass gives the slope with the loss at no extra cost, so two points settle a cubic.

cdef struct Point:
    double step, loss, slope

cdef enum:
    MAX_TRIALS = 24
    # After this many trials any real decrease is taken: at a ReLU's kink the slope never flattens.
    PATIENT_TRIALS = 6

cdef double SUFFICIENT_DECREASE = 1e-4
# A gain below this share of the loss is lost in the rounding of float32.
cdef double RESOLUTION = 1e-9


cdef double cubic_minimum(Point a, Point b) noexcept nogil:
    """The step at the minimum of the cubic through two points, a before b; NaN if it has none."""
    cdef double bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.step - b.step)
    cdef double root = sqrt(bend * bend - a.slope * b.slope)
    return b.step - (b.step - a.step) * (b.slope + root - bend) / (b.slope - a.slope + 2 * root)


cdef double step_between(Point low, Point high) noexcept nogil:
    """Kept off both ends, so that the bracket always shrinks."""
    cdef double step = cubic_minimum(low, high), margin = 0.05 * (high.step - low.step)
    if not isfinite(step):
        return low.step + 4 * margin
    return min(max(step, low.step + margin), high.step - margin)


cdef double step_beyond(Point before, Point low) noexcept nogil:
    cdef double step = cubic_minimum(before, low)
    return min(max(step, 1.2 * low.step), 8 * low.step) if step > low.step else 4 * low.step


# One network's search along its direction. `end` is the step that is on trial.
cdef struct Search:
    Point start, before, low, high, end
    int n_trials
    bint is_steepest

cdef enum SearchStatus:
    GOES_ON, ARRIVED, FAILED


cdef inline SearchStatus check_trial(Search* search, double flatness) noexcept nogil:
    """If the search goes on, set the next step to try."""
    cdef Point start = search.start, end = search.end
    cdef bint decreased = end.loss < start.loss + SUFFICIENT_DECREASE * end.step * start.slope
    if decreased and (fabs(end.slope) <= -flatness * start.slope or search.n_trials >= PATIENT_TRIALS):
        return ARRIVED
    if decreased and end.slope < 0:
        search.before, search.low = search.low, end
    else:
        search.high = end
    if isfinite(search.high.step):
        search.end.step = step_between(search.low, search.high)
    else:
        search.end.step = step_beyond(search.before, search.low)
    search.n_trials += 1
    if search.n_trials == MAX_TRIALS or -search.end.step * start.slope < RESOLUTION * fabs(start.loss):
        return FAILED
    return GOES_ON


cdef class LineSearchTrainer(Trainer):
    """Searches along directions that a subclass chooses in `turn`."""

    cdef Search searches[LANES]
    cdef vec* direction
    # Where the search began.
    cdef vec* old_weights
    cdef vec* old_gradient
    cdef double flatness  # a step is accepted once the slope has shrunk by this factor

    def __cinit__(self, *settings):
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
        cdef vec moving = splat(0), steps = splat(0), start_slopes = splat(0), slopes
        cdef vec arrived = splat(0), failed = splat(0)
        cdef bint any_failed = False
        cdef Search* search
        cdef SearchStatus search_status
        cdef int lane
        for lane in range(self.n_lanes):
            self.problem.set_lane(lane, self.is_moving(lane), &moving)
            self.problem.set_lane(lane, self.searches[lane].end.step, &steps)
            self.problem.set_lane(lane, self.searches[lane].start.slope, &start_slopes)
        add_scaled_where(moving, self.weights, self.old_weights, steps, self.direction, self.n_vectors)
        self.problem.project(moving, self.weights)
        self.problem.evaluate(self.weights, self.gradient)
        slopes = self.problem.dots(self.gradient, self.direction)

        for lane in range(self.n_lanes):
            if not self.runs[lane].is_active:
                continue
            search = self.searches + lane
            search.end.loss, search.end.slope = self.problem.losses[lane], in_lane(&slopes, lane)
            search_status = ARRIVED if self.runs[lane].is_fresh else check_trial(search, self.flatness)
            if search_status == ARRIVED:
                self.record(lane, search.end.loss)
                self.problem.set_lane(lane, 1, &arrived)
            elif search_status == FAILED:
                self.runs[lane].status, any_failed = CONVERGED if search.is_steepest else RUNNING, True
                self.problem.set_lane(lane, 1, &failed)
        if any_failed:
            set_scaled_where(failed, self.weights, splat(1), self.old_weights, self.n_vectors)
            set_scaled_where(failed, self.gradient, splat(1), self.old_gradient, self.n_vectors)
        # A lone network waits for its search to end; in the lanes, some search has nearly always ended.
        if self.n_lanes > 1 or in_lane(&arrived, 0) or any_failed:
            steps = where(arrived * moving, self.turn(arrived * moving, steps, start_slopes, slopes), splat(0))
            self.begin_searches(arrived + failed, steps)
        return 0

    cdef void begin_searches(self, vec chosen, vec steps) noexcept nogil:
        """Where there is no step to try, or the direction does not lead down, take the steepest."""
        cdef vec slopes, steepest
        cdef Search* search
        cdef double slope
        cdef int lane
        self.problem.confine(chosen, self.weights, self.gradient, self.direction)
        slopes = self.problem.dots(self.gradient, self.direction)
        steepest = where(steps, where(-slopes, splat(0), chosen), chosen)
        if lane_sum(steepest):
            self.forget(steepest)
            set_scaled_where(steepest, self.direction, splat(-1), self.gradient, self.n_vectors)
            slopes = self.problem.dots(self.gradient, self.direction)
        set_scaled_where(chosen, self.old_weights, splat(1), self.weights, self.n_vectors)
        set_scaled_where(chosen, self.old_gradient, splat(1), self.gradient, self.n_vectors)
        for lane in range(self.n_lanes):
            if not in_lane(&chosen, lane) or self.runs[lane].status != RUNNING:
                continue
            search, slope = self.searches + lane, in_lane(&slopes, lane)
            search.start = search.before = search.low = Point(0, self.runs[lane].loss, slope)
            search.high, search.n_trials = Point(INFINITY, NAN, NAN), 0
            search.is_steepest = in_lane(&steepest, lane) != 0
            search.end.step = min(1 / sqrt(-slope), 10.0) if search.is_steepest else in_lane(&steps, lane)
            if not slope < 0:
                self.runs[lane].status = CONVERGED
