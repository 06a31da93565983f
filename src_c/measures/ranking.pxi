# The sorts and sums behind the measures. `_ranking.pyx` gives the shapes of the arguments.

import numpy as np

from cython cimport floating
from libc.math cimport INFINITY, NAN, ceil, fabs, floor
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

cdef enum:
    SHORT_RUN = 32  # Below this, clearing the radix histograms costs more than an insertion sort.
    FEW_ROWS = 8192  # Up to this, few rows share one of 2**16 bins.

cdef enum Summary:
    AUC, PARTIAL_AUC, AVERAGE_PRECISION, BREAK_EVEN, LIFT, KS

_SUMMARIES = {
    "auc": AUC,
    "partial_auc": PARTIAL_AUC,
    "average_precision": AVERAGE_PRECISION,
    "break_even": BREAK_EVEN,
    "lift": LIFT,
    "ks": KS,
}


cdef Py_ssize_t batch_size(Py_ssize_t n_rows, tuple first, tuple second) except -1:
    """Return B for two arrays of these shapes."""
    if first[1] != n_rows or second[1] != n_rows:
        raise ValueError(f"expected {n_rows} rows, got shapes {first} and {second}")
    if first[0] != second[0] and first[0] != 1 and second[0] != 1:
        raise ValueError(f"shapes {first} and {second} do not broadcast")
    return second[0] if first[0] == 1 else first[0]


cdef inline uint64_t falling_key(double score) noexcept nogil:
    """Map a score to an integer that rises as the score falls."""
    cdef uint64_t bits, sign = (<uint64_t>1) << 63
    memcpy(&bits, &score, 8)
    if bits == sign:  # -0 ties with 0.
        bits = 0
    return bits ^ (((bits >> 63) - 1) >> 1)


cdef void insertion_sort(uint64_t* items, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef uint64_t item
    for i in range(1, n):
        item = items[i]
        j = i
        while j > 0 and items[j - 1] > item:
            items[j] = items[j - 1]
            j -= 1
        items[j] = item


cdef void radix_sort(uint64_t* items, uint64_t* spare, Py_ssize_t n, int n_bytes) noexcept nogil:
    """Sort on the `n_bytes` above the row number. That is 2 or 4, so the result ends in `items`."""
    cdef uint32_t[4][256] starts
    cdef uint32_t count, total
    cdef uint64_t item
    cdef Py_ssize_t i, place, digit
    if n < SHORT_RUN:
        insertion_sort(items, n)
        return
    memset(starts, 0, n_bytes * sizeof(starts[0]))
    for i in range(n):
        for place in range(n_bytes):
            starts[place][(items[i] >> (32 + 8 * place)) & 255] += 1
    for place in range(n_bytes):
        total = 0
        for digit in range(256):
            count = starts[place][digit]
            starts[place][digit] = total
            total += count
        for i in range(n):
            item = items[i]
            digit = (item >> (32 + 8 * place)) & 255
            count = starts[place][digit]
            starts[place][digit] = count + 1
            spare[count] = item
        items, spare = spare, items


cdef void sort_ties(uint64_t* items, uint64_t* spare, Py_ssize_t n, const uint64_t* keys, int shift) noexcept nogil:
    """Order each run of items that tie so far by the 32 bits of their keys from bit `shift` up, and so on down."""
    cdef Py_ssize_t i, end, start = 0
    cdef uint64_t differences
    while start < n:
        end, differences = start + 1, 0
        while end < n and items[end] >> 32 == items[start] >> 32:
            differences |= keys[<uint32_t>items[end]] ^ keys[<uint32_t>items[start]]
            end += 1
        if differences:
            for i in range(start, end):
                items[i] = (keys[<uint32_t>items[i]] >> shift << 32) | <uint32_t>items[i]
            radix_sort(items + start, spare, end - start, 4)
            if shift > 0:
                sort_ties(items + start, spare, end - start, keys, shift - 32)
        start = end


cdef struct Ranking:
    Py_ssize_t n_rows
    uint64_t* keys   # by row
    uint64_t* items  # by rank: the sort key above, the row number below
    uint64_t* spare


cdef Ranking ranking_in(uint64_t[:, ::1] memory) noexcept:
    return Ranking(memory.shape[1], &memory[0, 0], &memory[1, 0], &memory[2, 0])


cdef bint take_as_sorted(Ranking* ranking) noexcept nogil:
    """Fill in the items if the keys already rise or fall from end to end."""
    cdef Py_ssize_t i, n = ranking.n_rows
    cdef bint rising = True, falling = True
    for i in range(1, n):
        rising &= ranking.keys[i - 1] <= ranking.keys[i]
        falling &= ranking.keys[i - 1] >= ranking.keys[i]
        if not (rising | falling):
            return False
    for i in range(n):
        ranking.items[i] = i if rising else n - 1 - i
    return True


cdef void sort_rows(Ranking* ranking, const floating[:, :] scores, Py_ssize_t network) noexcept nogil:
    """Order the rows by falling score.

    Equal bins over the range of the scores part nearly all rows in two passes, where the keys would need eight.
    Rows that share a bin are then ordered by key, so skewed scores cost more time but no accuracy.
    """
    cdef Py_ssize_t i, n = ranking.n_rows
    cdef int n_bytes = 2 if n <= FEW_ROWS else 4
    cdef double score, position, highest = -INFINITY, lowest = INFINITY
    cdef double last_bin = ((<uint64_t>1) << (8 * n_bytes)) - 1
    for i in range(n):
        ranking.keys[i] = falling_key(scores[network, i])
    if take_as_sorted(ranking):
        return
    for i in range(n):
        score = scores[network, i]
        highest = score if score > highest else highest
        lowest = score if score < lowest else lowest
    cdef double bins_per_unit = last_bin / (highest - lowest)
    for i in range(n):
        position = (highest - scores[network, i]) * bins_per_unit
        if not (0 < bins_per_unit < INFINITY and position <= last_bin):  # Also NaN, which no integer can hold.
            position = last_bin
        ranking.items[i] = (<uint64_t><uint32_t>position << 32) | <uint64_t>i
    radix_sort(ranking.items, ranking.spare, n, n_bytes)
    sort_ties(ranking.items, ranking.spare, n, ranking.keys, 32)


cdef struct Curve:
    # Point 0 flags no row; each later point adds one block of tied rows. Arrays hold n_rows + 1.
    Py_ssize_t last
    double* tp       # true positives: the weight of the positives flagged
    double* fp       # false positives: the weight of the negatives flagged
    uint32_t* rows   # a row of the block that the point added


cdef void trace(
    Curve* curve, const Ranking* ranking, const uint8_t* is_positive, const double* weights
) noexcept nogil:
    """Fill `curve` from sorted rows. Labels and zero weights fall at random, so nothing branches on them."""
    cdef Py_ssize_t i, point = 1, n = ranking.n_rows
    cdef double tp = 0, fp = 0, positive_weight
    cdef uint32_t row
    cdef bint filled = False, closes
    curve.tp[0] = curve.fp[0] = 0
    for i in range(n):
        row = <uint32_t>ranking.items[i]
        positive_weight = weights[row] * is_positive[row]
        tp += positive_weight
        fp += weights[row] - positive_weight
        curve.tp[point] = tp
        curve.fp[point] = fp
        curve.rows[point] = row
        filled |= weights[row] > 0
        closes = i == n - 1 or ranking.keys[row] != ranking.keys[<uint32_t>ranking.items[i + 1]]
        point += filled & closes
        filled &= not closes
    curve.last = point - 1


cdef double area_up_to(const Curve* curve, double limit) noexcept nogil:
    """Trapezoid area under the ROC curve, for false positives up to `limit`."""
    cdef double twice = 0, width, rise
    cdef Py_ssize_t i
    for i in range(curve.last):
        width = curve.fp[i + 1] - curve.fp[i]
        if curve.fp[i + 1] > limit:
            rise = (curve.tp[i + 1] - curve.tp[i]) * (limit - curve.fp[i]) / width
            return (twice + (limit - curve.fp[i]) * (2 * curve.tp[i] + rise)) / 2
        twice += width * (curve.tp[i] + curve.tp[i + 1])
    return twice / 2


cdef double hits_in_top(const Curve* curve, double flagged) noexcept nogil:
    """Weight of positives in the top `flagged` of weight; a block across the cut counts in proportion."""
    cdef double before, after
    cdef Py_ssize_t i
    for i in range(curve.last):
        after = curve.tp[i + 1] + curve.fp[i + 1]
        if after > flagged:
            before = curve.tp[i] + curve.fp[i]
            return curve.tp[i] + (curve.tp[i + 1] - curve.tp[i]) * (flagged - before) / (after - before)
    return curve.tp[curve.last]


cdef double top_weight(const Curve* curve, double share) noexcept nogil:
    """The weight that the top `share` holds, rounded up if the weights count whole rows."""
    cdef double weight = share * (curve.tp[curve.last] + curve.fp[curve.last])
    cdef Py_ssize_t i
    for i in range(1, curve.last + 1):
        if floor(curve.tp[i]) != curve.tp[i] or floor(curve.fp[i]) != curve.fp[i]:
            return weight
    return ceil(weight * (1 - 1e-14))  # 0.07 * 100 is a little over 7 in binary.


cdef double summarise(const Curve* curve, Summary summary, double share) noexcept nogil:
    cdef double positives = curve.tp[curve.last], negatives = curve.fp[curve.last]
    cdef double area, flagged, total = 0
    cdef Py_ssize_t i
    if not (positives > 0 and negatives > 0):
        return NAN
    if summary == AUC:
        return area_up_to(curve, negatives) / (positives * negatives)
    if summary == PARTIAL_AUC:
        area = area_up_to(curve, share * negatives) / (positives * negatives)
        return 0.5 * (1 + (area - share * share / 2) / (share - share * share / 2))
    if summary == BREAK_EVEN:
        return hits_in_top(curve, positives) / positives
    if summary == LIFT:
        flagged = top_weight(curve, share)
        return hits_in_top(curve, flagged) / flagged * (positives + negatives) / positives
    if summary == KS:
        for i in range(1, curve.last):
            total = max(total, fabs(curve.tp[i] / positives - curve.fp[i] / negatives))
        return total
    for i in range(1, curve.last + 1):
        total += (curve.tp[i] - curve.tp[i - 1]) * curve.tp[i] / (curve.tp[i] + curve.fp[i])
    return total / positives


cdef Py_ssize_t checked_rows(Py_ssize_t n_rows) except -1:
    if not 0 < n_rows < 2147483647:
        raise ValueError(f"expected between 1 and 2**31 - 2 rows, got {n_rows}")
    return n_rows


def rank_summary(
    str name, double share, const floating[:, :] scores, const uint8_t[::1] is_positive,
    const double[:, ::1] weights
):
    """Return (B,) values of the ranking measure `name`; NaN where a class has no weight."""
    cdef Py_ssize_t b, n = checked_rows(is_positive.shape[0])
    cdef Py_ssize_t size = batch_size(
        n, (scores.shape[0], scores.shape[1]), (weights.shape[0], weights.shape[1])
    )
    if name not in _SUMMARIES:
        raise ValueError(f"name must be one of {list(_SUMMARIES)}, got {name!r}")
    cdef Summary summary = _SUMMARIES[name]
    cdef uint64_t[:, ::1] memory = np.empty((3, n), np.uint64)
    cdef double[:, ::1] sums = np.empty((2, n + 1))
    cdef uint32_t[::1] rows = np.empty(n + 1, np.uint32)
    cdef Ranking ranking = ranking_in(memory)
    cdef Curve curve = Curve(0, &sums[0, 0], &sums[1, 0], &rows[0])
    result = np.empty(size)
    cdef double[::1] values = result
    with nogil:
        for b in range(size):
            if b < scores.shape[0]:
                sort_rows(&ranking, scores, b)
            trace(&curve, &ranking, &is_positive[0], &weights[b % weights.shape[0], 0])
            values[b] = summarise(&curve, summary, share)
    return result


def cumulative_weights(
    const floating[:, :] scores, const uint8_t[::1] is_positive, const double[:, ::1] weights
):
    """Return (tp, fp, rows, last) for every cut between distinct scores of rows that have weight.

    Cut j flags the j highest distinct scores. `tp` and `fp` (B, n + 1) are the weights of the positives
    and negatives flagged, and `rows` (B, n + 1) names a row with the lowest flagged score. Cut `last` (B,)
    flags every row; later columns repeat it.
    """
    cdef Py_ssize_t b, i, n = checked_rows(is_positive.shape[0])
    cdef Py_ssize_t size = batch_size(
        n, (scores.shape[0], scores.shape[1]), (weights.shape[0], weights.shape[1])
    )
    cdef uint64_t[:, ::1] memory = np.empty((3, n), np.uint64)
    cdef Ranking ranking = ranking_in(memory)
    cdef Curve curve
    shape = (size, n + 1)
    result = np.empty(shape), np.empty(shape), np.zeros(shape, np.uint32), np.empty(size, np.intp)
    cdef double[:, ::1] tp = result[0], fp = result[1]
    cdef uint32_t[:, ::1] rows = result[2]
    cdef Py_ssize_t[::1] last = result[3]
    with nogil:
        for b in range(size):
            if b < scores.shape[0]:
                sort_rows(&ranking, scores, b)
            curve.tp, curve.fp, curve.rows = &tp[b, 0], &fp[b, 0], &rows[b, 0]
            trace(&curve, &ranking, &is_positive[0], &weights[b % weights.shape[0], 0])
            last[b] = curve.last
            for i in range(curve.last, n):
                tp[b, i + 1], fp[b, i + 1], rows[b, i + 1] = tp[b, i], fp[b, i], rows[b, i]
    return result


def confusion_tables(
    const int32_t[::1] y, const int32_t[:, ::1] decisions, const double[:, ::1] weights, int n_classes
):
    """Return (B, n_classes, n_classes) weights, true classes as rows. Other numbers are skipped."""
    cdef Py_ssize_t b, i, n = checked_rows(y.shape[0])
    cdef Py_ssize_t size = batch_size(
        n, (decisions.shape[0], decisions.shape[1]), (weights.shape[0], weights.shape[1])
    )
    cdef const int32_t* decided
    cdef const double* weight
    cdef uint32_t true_class, decision
    result = np.zeros((size, n_classes, n_classes))
    cdef double[:, :, ::1] tables = result
    # With few cells, most rows would wait for the sum of the one before. So they take turns among copies of the table.
    cdef Py_ssize_t last_copy = 7 if n_classes <= 4 else 0, cell
    cdef double[:, ::1] copies = np.empty((last_copy + 1, tables.shape[1] * tables.shape[2]))
    with nogil:
        for b in range(size):
            decided = &decisions[b % decisions.shape[0], 0]
            weight = &weights[b % weights.shape[0], 0]
            memset(&copies[0, 0], 0, copies.shape[0] * copies.shape[1] * sizeof(double))
            for i in range(n):
                true_class, decision = y[i], decided[i]
                if true_class < <uint32_t>n_classes and decision < <uint32_t>n_classes:
                    copies[i & last_copy, true_class * n_classes + decision] += weight[i]
            for i in range(last_copy + 1):
                for cell in range(copies.shape[1]):
                    (&tables[b, 0, 0])[cell] += copies[i, cell]
    return result


def weighted_means(const double[:, ::1] values, const double[:, ::1] weights):
    """Return (B,) means. Unlike a matrix product's, their bits do not depend on the rest of the batch."""
    cdef Py_ssize_t b, i, n = checked_rows(values.shape[1])
    cdef Py_ssize_t size = batch_size(n, (values.shape[0], n), (weights.shape[0], weights.shape[1]))
    cdef const double* value
    cdef const double* weight
    cdef double total, mass
    result = np.empty(size)
    cdef double[::1] means = result
    with nogil:
        for b in range(size):
            value = &values[b % values.shape[0], 0]
            weight = &weights[b % weights.shape[0], 0]
            total = mass = 0
            for i in range(n):
                total += weight[i] * value[i]
                mass += weight[i]
            if total != total:  # Perhaps a NaN on a row that is left out: only now is a branch worth it.
                total = 0
                for i in range(n):
                    if weight[i] != 0:
                        total += weight[i] * value[i]
            means[b] = total / mass
    return result
