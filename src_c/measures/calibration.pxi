# Logistic regressions of a label on its predicted log-odds, by Newton's method.

from libc.math cimport exp, fabs, sqrt

cdef enum:
    MOST_LOGISTIC_STEPS = 200

# Newton's method converges quadratically, so the error after such a step is far smaller.
cdef double LAST_STEP = 1e-7

cdef struct Line:
    double intercept, slope

# The rows that have weight. `odds` are those against the label at an intercept of 0, if the slope is fixed at 1.
cdef struct Labelled:
    Py_ssize_t n_rows
    bint fits_slope
    double* inputs
    double* odds
    double* labels
    double* weights
    double* curvatures
    double* residuals


cdef Line newton_line(const Labelled* rows, Line point, Line* score) noexcept nogil:
    """Return the step from the `point`, and write the log-likelihood's gradient there."""
    cdef double factor = exp(min(-point.intercept, 600)), total = 0, centre = 0, spread = 0, turn = 0, odds, share, gap
    cdef Line step = Line(0, 0), gradient = Line(0, 0)
    cdef Py_ssize_t r
    for r in range(rows.n_rows if rows.fits_slope else 0):
        rows.odds[r] = exp(min(-point.intercept - point.slope * rows.inputs[r], 700))
    for r in range(rows.n_rows):
        odds = rows.odds[r] if rows.fits_slope else factor * rows.odds[r]
        share = 1 / (1 + odds)
        # 1 less a share near to it would have no digits.
        rows.residuals[r] = rows.weights[r] * share * (rows.labels[r] * odds + (rows.labels[r] - 1))
        rows.curvatures[r] = rows.weights[r] * share * (share * odds)
    for r in range(rows.n_rows):
        gradient.intercept += rows.residuals[r]
        total += rows.curvatures[r]
        centre += rows.curvatures[r] * rows.inputs[r]
    step.intercept = gradient.intercept / total
    if rows.fits_slope:
        centre /= total
        for r in range(rows.n_rows):
            gap = rows.inputs[r] - centre
            turn += rows.residuals[r] * gap
            spread += rows.curvatures[r] * gap * gap
        gradient.slope, step.slope = turn + centre * gradient.intercept, turn / spread
        step.intercept -= centre * step.slope
    score[0] = gradient
    # Saturated scores have almost no curvature, and the full step would be astronomical.
    factor = max(max(fabs(step.intercept), fabs(step.slope)) / (5 + max(fabs(point.intercept), fabs(point.slope))), 1)
    return Line(step.intercept / factor, step.slope / factor)


cdef Line fit_line(const Labelled* rows, double farthest) noexcept nogil:
    """NaN if it does not converge. No input is larger than the `farthest`.

    A step is halved unless it surely raises the likelihood, which spares a logarithm for each row. It does so if that
    still rises at its end, or if it moves no logit by more than 1, as a row's curvature then grows at most e-fold.
    """
    cdef Line point = Line(0, 0 if rows.fits_slope else 1), trial, score, onward
    cdef Line step = newton_line(rows, point, &score)
    cdef int _
    for _ in range(MOST_LOGISTIC_STEPS):
        trial = Line(point.intercept + step.intercept, point.slope + step.slope)
        if (
            fabs(step.intercept) <= LAST_STEP * (1 + fabs(point.intercept))
            and fabs(step.slope) <= LAST_STEP * (1 + fabs(point.slope))
        ):
            return trial
        onward = newton_line(rows, trial, &score)
        if fabs(onward.intercept) + fabs(onward.slope) < INFINITY and (
            score.intercept * step.intercept + score.slope * step.slope >= 0
            or fabs(step.intercept) + fabs(step.slope) * farthest <= 1
        ):
            point, step = trial, onward
        else:
            step = Line(step.intercept / 2, step.slope / 2)
    return Line(NAN, NAN)


cdef double fit_calibration(Labelled* rows) noexcept nogil:
    """The slope or the intercept. The weights are made to sum to 1, and the inputs of a slope are standardised."""
    cdef double low[2]
    cdef double high[2]
    cdef double total = 0, mean = 0, spread = 0
    cdef Py_ssize_t r
    cdef int label
    low[0] = low[1] = INFINITY
    high[0] = high[1] = -INFINITY
    for r in range(rows.n_rows):
        label = <int>rows.labels[r]
        low[label], high[label] = min(low[label], rows.inputs[r]), max(high[label], rows.inputs[r])
        total += rows.weights[r]
    if max(low[0], low[1]) == INFINITY or (rows.fits_slope and not (low[0] < high[1] and low[1] < high[0])):
        return NAN
    for r in range(rows.n_rows):
        rows.weights[r] /= total
        mean += rows.weights[r] * rows.inputs[r]
    if not rows.fits_slope:
        return fit_line(rows, 0).intercept
    for r in range(rows.n_rows):
        spread += rows.weights[r] * (rows.inputs[r] - mean) * (rows.inputs[r] - mean)
    if not spread > 0:
        return NAN
    spread = sqrt(spread)
    for r in range(rows.n_rows):
        rows.inputs[r] = (rows.inputs[r] - mean) / spread
    return fit_line(rows, max(high[0] - mean, high[1] - mean, mean - low[0], mean - low[1]) / spread).slope / spread


def calibration_lines(
    const double[:, ::1] logits not None, const uint8_t[::1] is_positive not None,
    const double[:, ::1] weights not None, bint fits_slope,
):
    """Return (B,) slopes, or intercepts at a slope of 1; NaN where there is none. The `logits` must be finite."""
    cdef Py_ssize_t b, r, at, n = checked_rows(is_positive.shape[0])
    cdef Py_ssize_t size = batch_size(n, (logits.shape[0], logits.shape[1]), (weights.shape[0], weights.shape[1]))
    cdef double[:, ::1] room = np.zeros((7, n))
    cdef Labelled rows = Labelled(
        0, fits_slope, &room[0, 0], &room[1, 0], &room[2, 0], &room[3, 0], &room[4, 0], &room[5, 0]
    )
    cdef double* odds = &room[6, 0]
    cdef const double* logit
    cdef const double* weight
    result = np.empty(size)
    cdef double[::1] out = result
    with nogil:
        for b in range(size):
            logit, weight, at = &logits[b % logits.shape[0], 0], &weights[b % weights.shape[0], 0], 0
            for r in range(n if b < logits.shape[0] and not fits_slope else 0):
                odds[r] = exp(-logit[r])
            for r in range(n):
                rows.inputs[at], rows.odds[at] = logit[r], odds[r]
                rows.labels[at], rows.weights[at] = is_positive[r] != 0, weight[r]
                at += weight[r] > 0
            rows.n_rows = at
            out[b] = fit_calibration(&rows)
    return result
