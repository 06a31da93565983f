# The sums behind the measures of censored times: censoring weights, concordance, and Cox's calibration slope.

from libc.math cimport exp, fabs

cdef enum:
    CENSORED = 0
    EVENT = 1
    COMPETING = 2
    MOST_NEWTON_STEPS = 40


cdef inline void add_to_tree(double* tree, Py_ssize_t size, Py_ssize_t rank, double weight) noexcept nogil:
    """A Fenwick tree, whose first cell holds the total."""
    tree[0] += weight
    rank += 1
    while rank <= size:
        tree[rank] += weight
        rank += rank & -rank


cdef inline double sum_below(const double* tree, Py_ssize_t rank) noexcept nogil:
    cdef double total = 0
    while rank > 0:
        total += tree[rank]
        rank -= rank & -rank
    return total


cdef struct Moments:
    double weight, first, second


cdef inline Moments plus(Moments sums, double factor, Moments other) noexcept nogil:
    return Moments(
        sums.weight + factor * other.weight, sums.first + factor * other.first, sums.second + factor * other.second
    )


cdef class CensoredRows:
    """Rows in the `order` of their times. In a tie, events come first, then competing events, then censored rows.

    `times`, `kinds` (0 censored, 1 the event, 2 a competing one) and the `strata` of censoring are in that order. The
    first `n_ended` rows end by the horizon. Other arrays are in the table's order. An object serves one thread.
    """

    cdef const int32_t[::1] order, kinds, strata
    cdef const double[::1] times
    cdef Py_ssize_t n_rows, n_ended, n_strata
    # Of the weights in hand, in the order of time.
    cdef double[::1] weights, later, totals
    # (n_ended + 1, n_strata): just before each row, 1 over a stratum's chance of being still uncensored.
    cdef double[:, ::1] inverses

    def __cinit__(
        self, const int32_t[::1] order not None, const double[::1] times not None, const int32_t[::1] kinds not None,
        const int32_t[::1] strata not None, Py_ssize_t n_ended,
    ):
        self.n_rows = order.shape[0]
        if not (times.shape[0] == kinds.shape[0] == strata.shape[0] == self.n_rows > 0 <= n_ended <= self.n_rows):
            raise ValueError("the arrays of the censored rows do not match")
        if min(np.min(order), np.min(strata)) < 0 or np.max(order) >= self.n_rows:
            raise ValueError("a row or a stratum is out of range")
        self.order, self.times, self.kinds, self.strata, self.n_ended = order, times, kinds, strata, n_ended
        self.n_strata = np.max(strata) + 1
        self.weights, self.later = np.empty((2, self.n_rows))
        self.totals, self.inverses = np.empty(self.n_strata), np.empty((n_ended + 1, self.n_strata))

    cdef bint weigh(self, const double* weights) noexcept nogil:
        """Return whether follow-up reaches the horizon. If it does not in some stratum, the strata are pooled."""
        cdef Py_ssize_t r
        for r in range(self.n_rows):
            self.weights[r] = weights[self.order[r]]
        return self.kaplan_meier(False) or (self.n_strata > 1 and self.kaplan_meier(True))

    cdef bint kaplan_meier(self, bint is_pooled) noexcept nogil:
        """Each censored row hands its weight on to the later rows of its stratum."""
        cdef Py_ssize_t r, s, own
        cdef double factor
        for s in range(self.n_strata):
            self.totals[s], self.inverses[0, s] = 0, 1
        for r in range(self.n_rows - 1, -1, -1):
            own = 0 if is_pooled else self.strata[r]
            self.later[r] = self.totals[own]
            self.totals[own] += self.weights[r]
        for r in range(self.n_ended):
            factor = 1
            # No branch on the weight, as a bootstrap's zeros cannot be predicted.
            if self.kinds[r] == CENSORED:
                if self.later[r] == 0 and self.weights[r] > 0:
                    return False
                factor += self.weights[r] / max(self.later[r], 1e-300)
            for s in range(self.n_strata):
                self.inverses[r + 1, s] = self.inverses[r, s] * (factor if is_pooled or s == self.strata[r] else 1)
        return True

    cdef inline double own_inverse(self, Py_ssize_t r) noexcept nogil:
        return self.inverses[min(r, self.n_ended), self.strata[r]]

    cdef inline Py_ssize_t first_tied(self, Py_ssize_t r) noexcept nogil:
        """The first of the events at the time of the event in row r."""
        while r > 0 and self.kinds[r - 1] == EVENT and self.times[r - 1] == self.times[r]:
            r -= 1
        return r

    def inverse_probabilities(self, const double[:, ::1] weights not None, const int32_t[::1] cuts not None):
        """Return each row's weight at the horizon (B, n), and each stratum's factor at each cut (B, n_cuts, n_strata).

        A row that is censored before the horizon has no weight, and nor has any row if follow-up ends before it.
        A cut is a number of rows that have ended.
        """
        cdef Py_ssize_t n = batch_size(self.n_rows, (1, self.n_rows), (weights.shape[0], weights.shape[1])), b, r, s
        if cuts.shape[0] and not 0 <= np.min(cuts) <= np.max(cuts) <= self.n_ended:
            raise ValueError("a cut is out of range")
        results = np.zeros((n, self.n_rows)), np.zeros((n, cuts.shape[0], self.n_strata))
        cdef double[:, ::1] of_rows = results[0]
        cdef double[:, :, ::1] at_cuts = results[1]
        with nogil:
            for b in range(n):
                if not self.weigh(&weights[b, 0]):
                    continue
                for r in range(self.n_rows):
                    if r >= self.n_ended or self.kinds[r] != CENSORED:
                        of_rows[b, self.order[r]] = self.weights[r] * self.own_inverse(r)
                for r in range(cuts.shape[0]):
                    for s in range(self.n_strata):
                        at_cuts[b, r, s] = self.inverses[cuts[r], s]
        return results

    def concordance(self, const int32_t[:, ::1] ranks not None, const double[:, ::1] weights not None, bint is_uno):
        """Return (B,) Harrell's C to the horizon or, with censoring weights, Uno's. `ranks` number the risks from 0.

        A row with a competing event is compared with every row that has the event.
        """
        cdef Py_ssize_t n = batch_size(
            self.n_rows, (ranks.shape[0], ranks.shape[1]), (weights.shape[0], weights.shape[1])
        ), b
        if np.min(ranks) < 0 or np.max(ranks) >= self.n_rows:
            raise ValueError("a rank is out of range")
        result = np.full(n, NAN)
        cdef double[::1] out = result
        # A tree for those still at risk in each stratum, and the last for those who have had a competing event.
        cdef double[:, ::1] trees = np.empty((self.n_strata + 1 if is_uno else 2, np.max(ranks) + 2))
        with nogil:
            for b in range(n):
                if self.weigh(&weights[b % weights.shape[0], 0]):
                    out[b] = self.concordant_share(&ranks[b % ranks.shape[0], 0], trees, is_uno)
        return result

    cdef double concordant_share(self, const int32_t* ranks, double[:, ::1] trees, bint is_uno) noexcept nogil:
        cdef Py_ssize_t last = trees.shape[0] - 1, size = trees.shape[1] - 1, stop = self.n_rows, start, r, s, rank
        cdef double concordant = 0, comparable = 0, weight, factor
        memset(&trees[0, 0], 0, trees.shape[0] * trees.shape[1] * sizeof(double))
        for r in range(self.n_ended):
            if self.kinds[r] == COMPETING:
                weight = self.weights[r] * (self.own_inverse(r) if is_uno else 1)
                add_to_tree(&trees[last, 0], size, ranks[self.order[r]], weight)
        while stop > 0:
            start = self.first_tied(stop - 1) if stop <= self.n_ended and self.kinds[stop - 1] == EVENT else stop - 1
            for r in range(start, min(stop, self.n_ended)):
                if self.weights[r] == 0 or self.kinds[r] == CENSORED:
                    continue
                rank, weight = ranks[self.order[r]], self.weights[r] * (self.own_inverse(r) if is_uno else 1)
                if self.kinds[r] == COMPETING:
                    add_to_tree(&trees[last, 0], size, rank, -weight)
                    continue
                for s in range(last + 1):
                    factor = weight * (self.inverses[r, s] if is_uno and s < last else 1)
                    concordant += factor * (sum_below(&trees[s, 0], rank) + sum_below(&trees[s, 0], rank + 1)) / 2
                    comparable += factor * trees[s, 0]
            for r in range(start, stop):
                if self.weights[r] > 0:
                    add_to_tree(&trees[self.strata[r] if is_uno else 0, 0], size, ranks[self.order[r]], self.weights[r])
            stop = start
        return concordant / comparable if comparable > 0 else NAN

    def cox_slopes(self, const double[:, ::1] predictors not None, const double[:, ::1] weights not None):
        """Return (B,) Cox's coefficient of the centred `predictors`, to the horizon; NaN if it is not finite.

        Rows with a competing event stay at risk, as in a Fine-Gray model. An event that is tied with others meets
        half of them, which comes close to Efron's method and suits any weights.
        """
        cdef Py_ssize_t n = batch_size(
            self.n_rows, (predictors.shape[0], predictors.shape[1]), (weights.shape[0], weights.shape[1])
        ), b, _
        result = np.full(n, NAN)
        cdef double[::1] out = result
        cdef double[:, ::1] room = np.empty((self.n_rows + self.n_strata, 3))
        cdef double slope, step
        with nogil:
            for b in range(n):
                slope = 1
                for _ in range(MOST_NEWTON_STEPS if self.weigh(&weights[b % weights.shape[0], 0]) else 0):
                    step = self.newton_step(&predictors[b % predictors.shape[0], 0], slope, <Moments*>&room[0, 0])
                    if not fabs(step) < INFINITY:
                        break
                    slope += min(max(step, -0.5 - 0.25 * fabs(slope)), 0.5 + 0.25 * fabs(slope))
                    # The method converges quadratically, so the error after such a step is far smaller.
                    if fabs(step) < 1e-4:
                        out[b] = slope
                        break
        return result

    cdef double newton_step(self, const double* predictors, double slope, Moments* of_rows) noexcept nogil:
        cdef Py_ssize_t stop = self.n_rows, start, r, s
        cdef Moments* competing = of_rows + self.n_rows
        cdef Moments zero = Moments(0, 0, 0), at_risk = zero, tied, met, own
        cdef double score = 0, information = 0, size = 0, value, hazard, mean
        for s in range(self.n_strata):
            competing[s] = zero
        for r in range(self.n_rows):
            value = predictors[self.order[r]]
            hazard = self.weights[r] * exp(slope * value) if self.weights[r] > 0 else 0
            of_rows[r] = Moments(hazard, hazard * value, hazard * value * value)
            if r < self.n_ended and self.kinds[r] == COMPETING:
                competing[self.strata[r]] = plus(competing[self.strata[r]], self.own_inverse(r), of_rows[r])
        while stop > 0:
            r = start = stop - 1
            if r < self.n_ended and self.kinds[r] == COMPETING:
                competing[self.strata[r]] = plus(competing[self.strata[r]], -self.own_inverse(r), of_rows[r])
            elif r < self.n_ended and self.kinds[r] == EVENT:
                start, tied, met = self.first_tied(r), zero, at_risk
                for s in range(self.n_strata):
                    met = plus(met, 1 / self.inverses[start, s], competing[s])
                for r in range(start, stop):
                    tied = plus(tied, 1, of_rows[r])
                for r in range(start, stop):
                    if self.weights[r] > 0:
                        own = plus(plus(met, 0.5, tied), 0.5, of_rows[r])
                        mean = own.first / own.weight
                        score += self.weights[r] * (predictors[self.order[r]] - mean)
                        information += self.weights[r] * (own.second / own.weight - mean * mean)
                        size += self.weights[r] * own.second / own.weight
            for r in range(start, stop):
                at_risk = plus(at_risk, 1, of_rows[r])
            stop = start
        return score / information if information > 1e-9 * size else NAN
