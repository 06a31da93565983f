# The likelihood of a censored time, under a hazard that is constant within each period.

cdef class Hazard(Objective):
    """Half the Poisson deviance of each period that a row entered, for each cause of the event.

    `widths` (n_periods,) are the periods' lengths. A cause has n_terms outputs. Its log hazard in a period is its one
    of the `levels` (n_causes,), plus those outputs times that period's row of `basis` (n_periods, n_terms).
    A target is the number of periods that the row passed, with its fraction, plus (n_periods + 1) times its event,
    which is 0 if it is censored.
    """

    cdef const float[::1] widths, levels
    cdef const float[:, ::1] basis
    cdef vec* curvatures

    def __cinit__(
        self, Sample sample not None, const float[::1] widths not None, const float[:, ::1] basis not None,
        const float[::1] levels not None,
    ):
        require(sample.link == HAZARD, "a hazard needs censored times")
        require(widths.shape[0] > 0 and basis.shape[1] > 0 and levels.shape[0] > 0, "the hazard has no periods")
        require_size("basis", basis.shape[0], widths.shape[0])
        self.widths, self.basis, self.levels = widths, basis, levels
        self.n_outputs, self.longest_step = levels.shape[0] * basis.shape[1], 3
        self.curvatures = self.arena.vectors(self.n_outputs * TILE)

    cdef vec tile(
        self, const vec* outputs, const vec* targets, const vec* weights, vec* deltas, int n_vectors
    ) noexcept nogil:
        cdef Py_ssize_t n_terms = self.basis.shape[1], cause, at, v
        cdef float stride = self.widths.shape[0] + 1
        cdef vec loss = splat(0), event
        for v in range(n_vectors):
            event = splat(0)
            for cause in range(self.levels.shape[0]):
                event = if_greater(targets[v], splat(stride * (cause + 1) - 0.5), splat(cause + 1), event)
            for cause in range(self.levels.shape[0]):
                at = cause * n_terms * TILE + v
                loss = loss + self.of_cause(
                    outputs + at, self.levels[cause], targets[v] - stride * event, is_class(event, cause + 1),
                    weights[v], deltas + at, self.curvatures + at,
                )
        return loss

    @cython.final
    cdef inline vec of_cause(
        self, const vec* outputs, float level, vec passed, vec has_event, vec weight, vec* deltas, vec* curvatures
    ) noexcept nogil:
        """One vector of rows. The arrays have a tile for each term."""
        cdef Py_ssize_t n_terms = self.basis.shape[1], k, j
        cdef vec loss = splat(0), last_exposure = splat(1), log_hazard, exposure, expected, events
        cdef const float* terms
        for j in range(n_terms):
            deltas[j * TILE] = curvatures[j * TILE] = splat(0)
        for k in range(self.widths.shape[0]):
            terms, log_hazard = &self.basis[k, 0], splat(level)
            for j in range(n_terms):
                log_hazard = log_hazard + terms[j] * outputs[j * TILE]
            log_hazard = at_most(log_hazard, splat(HIGHEST_LOG))
            exposure = self.widths[k] * at_most(at_least(passed, splat(0)), splat(1))
            events = if_greater(passed, splat(1), splat(0), where(passed, has_event, splat(0)))
            expected = weight * exposure * vec_exp(log_hazard)
            last_exposure, events = where(events, exposure, last_exposure), weight * events
            loss, passed = loss + expected - events * log_hazard, passed - splat(1)
            for j in range(n_terms):
                deltas[j * TILE] = deltas[j * TILE] + terms[j] * (expected - events)
                curvatures[j * TILE] = curvatures[j * TILE] + terms[j] * terms[j] * expected
        if self.gradient_only:
            return loss
        # The saturated model's part keeps the loss above 0, as a relative tolerance needs.
        return loss - weight * has_event * (splat(1) + vec_log(at_least(last_exposure, splat(1e-30))))

    cdef void hessians(self, const vec* outputs, const vec* weights, const vec* deltas, vec* out) noexcept nogil:
        memcpy(out, self.curvatures, self.n_outputs * TILE * sizeof(vec))
