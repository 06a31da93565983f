# Ranking measures of blurred scores, in time linear in the rows.
#
# Each row's weight is spread over three neighbouring bins by a quadratic spline, and both classes' histograms
# are blurred by a two-sided exponential. The measure is that of the bins, taken as blocks of tied rows. So
# AUC is a sigmoid averaged over all pairs, after Herschtal & Raskutti (2004), though no pair is ever formed.

cpdef enum RankMeasure:
    AREA = 0
    AVERAGE_PRECISION = 1
    BREAK_EVEN = 2
    LIFT = 3

cdef enum:
    N_BINS = 320
    # No row falls in so many bins at either end, so the blur loses only 1e-7 of the weight.
    SPARE_BINS = 32
    BINS_PER_TEMPERATURE = 2

cdef double BLUR = 0.6065306597126334  # exp(-1 / BINS_PER_TEMPERATURE)

# Bins run from the highest score to the lowest. Each has the weight of the false and the true positives that it adds.
cdef struct Bin:
    double fp, tp


cdef void blur(Bin* bins) noexcept nogil:
    """The filter is symmetric, so it also carries derivatives back."""
    cdef Bin carried = Bin(0, 0)
    cdef Py_ssize_t b
    for b in range(N_BINS):
        carried.fp = BLUR * carried.fp + (1 - BLUR) * bins[b].fp
        carried.tp = BLUR * carried.tp + (1 - BLUR) * bins[b].tp
        bins[b] = carried
    carried = Bin(0, 0)
    for b in reversed(range(N_BINS)):
        carried.fp = BLUR * carried.fp + (1 - BLUR) * bins[b].fp
        carried.tp = BLUR * carried.tp + (1 - BLUR) * bins[b].tp
        bins[b] = carried


# Each of the next three returns a sum over `bins`, and writes its derivatives to `slopes`, which arrive as 0.

cdef double blurred_area(const Bin* bins, double limit, Bin* slopes) noexcept nogil:
    """The area under the ROC curve, for false positives up to `limit`."""
    cdef double tp = 0, fp = 0, area = 0, taken = 1
    cdef Py_ssize_t b, cut = 0
    while cut < N_BINS and taken == 1:
        taken = 1 if fp + bins[cut].fp <= limit else (limit - fp) / bins[cut].fp
        slopes[cut].tp = taken * (limit - fp - taken * bins[cut].fp / 2)
        slopes[cut].fp = tp + taken * bins[cut].tp / 2
        area += taken * bins[cut].fp * slopes[cut].fp
        tp += taken * bins[cut].tp
        fp += bins[cut].fp
        cut += 1
    # More false positives before the limit push out as many at the limit.
    for b in range(cut):
        slopes[b].fp -= tp
    slopes[cut - 1].fp *= taken
    return area


cdef double blurred_top(const Bin* bins, double flagged, Bin* slopes) noexcept nogil:
    """The true positives among the top `flagged` of the weight."""
    cdef double tp = 0, size = bins[0].tp + bins[0].fp + TINY
    cdef Py_ssize_t b, cut = 0
    while cut < N_BINS - 1 and size < flagged:
        flagged -= size
        tp += bins[cut].tp
        cut += 1
        size = bins[cut].tp + bins[cut].fp + TINY
    cdef double taken = min(flagged / size, 1.0), precision = bins[cut].tp / size
    for b in range(cut):
        slopes[b] = Bin(-precision, 1 - precision)
    slopes[cut] = Bin(-taken * precision, taken * (1 - precision))
    return tp + taken * bins[cut].tp


cdef double blurred_precision(const Bin* bins, Bin* slopes) noexcept nogil:
    """The sum over the bins of their true positives times the precision down to them."""
    cdef double precisions[N_BINS]
    cdef double shares[N_BINS]
    cdef double tp = 0, flagged = TINY, total = 0, inverse
    cdef Bin later = Bin(0, 0)
    cdef Py_ssize_t b
    for b in range(N_BINS):
        tp += bins[b].tp
        flagged += bins[b].tp + bins[b].fp
        inverse = 1 / flagged
        precisions[b], shares[b] = tp * inverse, bins[b].tp * inverse
        total += bins[b].tp * precisions[b]
    for b in reversed(range(N_BINS)):
        later.tp += shares[b] * (1 - precisions[b])
        later.fp -= shares[b] * precisions[b]
        slopes[b] = Bin(later.fp, later.tp + precisions[b])
    return total


cdef class SmoothRanking(SmoothPart):
    """The mean over the classes `judged` of a measure of their log-odds against the rest.

    `share` is the highest false positive rate for AREA, and the share of rows flagged for LIFT.
    """

    cdef RankMeasure measure
    cdef double share
    cdef float bins_per_unit
    cdef const int32_t[::1] judged
    cdef Bin bins[N_BINS]
    cdef Bin slopes[N_BINS]
    # Per row, for the class in hand: its place among the bins, and 1 if it is of that class.
    cdef vec* places
    cdef vec* labels
    cdef vec* others  # per row and class: the probabilities with the class in hand left out

    def __cinit__(
        self, Sample sample not None, int measure, double temperature, const int32_t[::1] judged not None,
        double share,
    ):
        require(AREA <= measure <= LIFT and temperature > 0 and 0 < share <= 1, "a setting is out of range")
        require_indices("judged", judged, sample.n_classes)
        self.measure, self.share, self.judged = <RankMeasure>measure, share, judged
        self.bins_per_unit = <float>(BINS_PER_TEMPERATURE / temperature)
        self.places = self.arena.vectors(sample.capacity * TILE)
        self.labels = self.arena.vectors(sample.capacity * TILE)
        self.others = self.arena.vectors(sample.capacity * self.n_outputs * TILE)

    cdef double whole(self, const vec* outputs, vec* deltas) except? -1 nogil:
        cdef double total = 0, factor = 0
        cdef Py_ssize_t i, k
        for i in range(self.judged.shape[0]):
            k = self.judged[i]
            poll(&self.sample.stop[0])
            if not 0 < self.sample.class_weights[k] < 1 - 1e-9:
                continue
            self.place_rows(outputs, k)
            if not self.fill_bins():
                return NAN
            blur(self.bins)
            total += self.measure_bins(self.sample.class_weights[k], &factor)
            blur(self.slopes)
            self.read_slopes()
            self.spread(k, <float>(factor * self.bins_per_unit / self.judged.shape[0]), deltas)
        return total / self.judged.shape[0]

    cdef void place_rows(self, const vec* outputs, Py_ssize_t k) noexcept nogil:
        cdef Py_ssize_t size = self.n_outputs * TILE, tile, v, j, at
        cdef vec score, reach = splat(N_BINS // 2 - SPARE_BINS)
        for tile in range(self.sample.n_tiles()):
            for v in range(self.sample.n_vectors(tile)):
                at = tile * size + v
                if self.n_outputs == 1:
                    score = outputs[at] if k else -outputs[at]
                else:
                    for j in range(self.n_outputs):
                        self.others[at + j * TILE] = outputs[at + j * TILE] if j != k else splat(-1e30)
                    score = outputs[at + k * TILE] - softmax(self.others + at, self.n_outputs, self.others + at)
                self.places[tile * TILE + v] = at_most(at_least(-score * splat(self.bins_per_unit), -reach), reach)
                self.labels[tile * TILE + v] = is_class(self.sample.targets[tile * TILE + v], k)

    cdef bint fill_bins(self) noexcept nogil:
        """Return false if a score is NaN."""
        cdef const float* weights = <float*>self.sample.weights
        cdef double* near
        cdef double place, offset
        cdef Py_ssize_t r
        memset(self.bins, 0, sizeof(self.bins))
        for r in range(self.sample.n_rows):
            place = <double>(<float*>self.places)[r] + N_BINS // 2
            if place != place:
                return False
            near = <double*>(self.bins + <int>place - 1) + <int>(<float*>self.labels)[r]
            offset = place - <int>place
            near[0] += weights[r] * (1 - offset) * (1 - offset) / 2
            near[2] += weights[r] * (0.5 + offset * (1 - offset))
            near[4] += weights[r] * offset * offset / 2
        return True

    cdef double measure_bins(self, double positives, double* factor) noexcept nogil:
        """Return the measure of `bins`. Its derivatives are `factor` times those left in `slopes`."""
        cdef double share = self.share, negatives = 1 - positives, chance = share * share / 2
        memset(self.slopes, 0, sizeof(self.slopes))
        if self.measure == AREA:
            # Rescaled so that chance is 1/2 and the best is 1, which leaves the whole area as it is.
            factor[0] = 0.5 / (positives * negatives * (share - chance))
            return factor[0] * blurred_area(self.bins, share * negatives, self.slopes) + 0.5 * (
                1 - chance / (share - chance)
            )
        factor[0] = 1 / (positives * share) if self.measure == LIFT else 1 / positives
        if self.measure == AVERAGE_PRECISION:
            return factor[0] * blurred_precision(self.bins, self.slopes)
        return factor[0] * blurred_top(self.bins, share if self.measure == LIFT else positives, self.slopes)

    cdef void read_slopes(self) noexcept nogil:
        """Replace each row's place by the slope towards a higher score, per unit of its weight."""
        cdef float* places = <float*>self.places
        cdef const double* near
        cdef double place, offset
        cdef Py_ssize_t r
        for r in range(self.sample.n_rows):
            place = <double>places[r] + N_BINS // 2
            near = <double*>(self.slopes + <int>place - 1) + <int>(<float*>self.labels)[r]
            offset = place - <int>place
            places[r] = <float>((1 - offset) * (near[0] - near[2]) + offset * (near[2] - near[4])) * (
                SPARE_BINS < place < N_BINS - SPARE_BINS
            )

    cdef void spread(self, Py_ssize_t k, float factor, vec* deltas) noexcept nogil:
        cdef Py_ssize_t size = self.n_outputs * TILE, tile, v, j, at
        cdef vec slope
        for tile in range(self.sample.n_tiles()):
            for v in range(self.sample.n_vectors(tile)):
                at = tile * size + v
                slope = splat(factor) * self.sample.weights[tile * TILE + v] * self.places[tile * TILE + v]
                if self.n_outputs == 1:
                    deltas[at] += slope if k else -slope
                else:
                    for j in range(self.n_outputs):
                        deltas[at + j * TILE] += slope if j == k else -slope * self.others[at + j * TILE]

    cdef double span(self) noexcept nogil:
        cdef double best = 0
        cdef Py_ssize_t i
        if self.measure != LIFT:
            return 0.5 if self.measure == AREA else 1
        for i in range(self.judged.shape[0]):
            best += 1 / max(self.sample.class_weights[self.judged[i]], self.share)
        return best / self.judged.shape[0]
