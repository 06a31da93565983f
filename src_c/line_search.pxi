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


cdef class LineSearchTrainer(Trainer):
    """Searches along directions that a subclass chooses in `turn`."""

    cdef vec* direction
    cdef vec* old_weights
    cdef vec* old_gradient
    cdef double flatness  # a step is accepted once the slope has shrunk by this factor

    def __cinit__(self, *settings):
        self.direction = self.arena.vectors(self.n_vectors)
        self.old_weights = self.arena.vectors(self.n_vectors)
        self.old_gradient = self.arena.vectors(self.n_vectors)

    cdef void forget(self) noexcept nogil:
        """Drop what earlier iterations taught, before a step of steepest descent."""

    cdef double turn(self, Point start, Point end) noexcept nogil:
        """Set the next `direction` after a search from `start` to `end`, and return its first trial step."""
        return 0

    cdef int descend(self) except -1 nogil:
        cdef Point start, end
        cdef double step = 0
        cdef bint steepest
        cdef int status = RUNNING
        while status == RUNNING:
            self.problem.confine(self.weights, self.gradient, self.direction)
            start = Point(0, self.loss, dot(self.gradient, self.direction, self.n_vectors))
            steepest = not (step > 0 and start.slope < 0)
            if steepest:
                self.forget()
                set_scaled(self.direction, -1, self.gradient, self.n_vectors)
                start.slope = dot(self.gradient, self.direction, self.n_vectors)
                if not start.slope < 0:
                    return CONVERGED
                step = min(1 / sqrt(-start.slope), 10.0)
            if self.search(start, step, &end):
                status = self.finish_iteration(end.loss)
                step = self.turn(start, end)
            elif steepest:
                return CONVERGED
            else:
                step = 0
        return status

    cdef int search(self, Point start, double step, Point* end) except -1 nogil:
        """Move `weights` and `gradient` to `end` and return true, or leave them and return false."""
        cdef Point low = start, before = start, high = Point(INFINITY, NAN, NAN)
        cdef bint decreased
        cdef int trial
        self.swap()
        for trial in range(MAX_TRIALS):
            add_scaled(self.weights, self.old_weights, <float>step, self.direction, self.n_vectors)
            self.problem.project(self.weights)
            end.step = step
            end.loss = self.problem.evaluate(self.weights, self.gradient)
            end.slope = dot(self.gradient, self.direction, self.n_vectors)
            decreased = end.loss < start.loss + SUFFICIENT_DECREASE * step * start.slope
            if decreased and (fabs(end.slope) <= -self.flatness * start.slope or trial >= PATIENT_TRIALS):
                return True
            if decreased and end.slope < 0:
                before, low = low, end[0]
            else:
                high = end[0]
            step = step_between(low, high) if isfinite(high.step) else step_beyond(before, low)
            if -step * start.slope < RESOLUTION * fabs(start.loss):
                break
        self.swap()
        return False

    cdef void swap(self) noexcept nogil:
        self.weights, self.old_weights = self.old_weights, self.weights
        self.gradient, self.old_gradient = self.old_gradient, self.gradient
