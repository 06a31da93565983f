# Robust inputs and curves: learning them from a resample's rows, and turning a row into cells.
#
# A row is packed as a cell for each dense input, and then one for each lookup. A lookup's cell says where the
# row lies among that column's ramps or levels. `fastboot._data.Inputs` describes the inputs and their order.
# Exports and contributions follow these through `column_inputs` in fastboot/_backend/first_layer.py.

cdef enum:
    # A level that is drawn less often than this is pooled with the other rare ones.
    FEWEST_DRAWS = 3
    # So many different values at one end of a column may be outliers, or one in so many if that is more.
    MOST_OUTLIERS = 5
    VALUES_PER_OUTLIER = 50

# The bulk of a column lies between these quantiles. No value within so many of its widths of it is an outlier.
cdef double BULK = 0.1, OUTLIER_WIDTHS = 3
# The limits lie beyond the values by this share of the bulk's width, and those of a predicted quantity by this share
# of the targets' range, so that a line goes on a little past the last point. A long tail gets its own length.
cdef double MARGIN = 0.75, TARGET_MARGIN = 0.35

cdef struct Column:
    bint is_category, marks_missing, is_looked_up
    Py_ssize_t n_ramps, n_levels  # at most one is not 0
    Py_ssize_t first_dense, first_knot, lookup

cdef struct Lookup:
    bint is_curve
    Py_ssize_t size, first_input
    Py_ssize_t first_entry  # in a table of lookups.pxi

# A column's distinct values among the drawn rows, in order, with the weight and the draws of each.
cdef struct Tally:
    Py_ssize_t n_values
    double* values
    double* weights
    double* draws
    double present, missing  # sums of weight


cdef inline unrolled place_each(
    const double* knots, Py_ssize_t n_ramps, const double* values, Py_ssize_t n_values, double* out
) noexcept nogil:
    """The sum of the ramps at each of up to TILE_ROWS `values`.

    That is the number of the knot below it, plus the fraction of the way to the next.
    """
    cdef double limited[TILE_ROWS]
    cdef int32_t below[TILE_ROWS]
    cdef Py_ssize_t r
    cdef double fraction
    for r in range(n_values):
        limited[r] = min(values[r], knots[n_ramps])
    count_each_below(knots + 1, n_ramps - 1, limited, n_values, below)
    for r in range(n_values):
        fraction = (limited[r] - knots[below[r]]) / (knots[below[r] + 1] - knots[below[r]])
        # Equal knots give NaN, which becomes 0.
        fraction = fraction if fraction > 0 else 0
        out[r] = below[r] + (fraction if fraction < 1 else 1)


cdef double limit_beyond(const Tally* tally, Py_ssize_t edge, Py_ssize_t other_edge) noexcept nogil:
    """Walk out from one `edge` of the bulk. Outliers are a few values beyond a gap as wide as all before it."""
    cdef Py_ssize_t step = 1 if edge > other_edge else -1, at = edge, left
    cdef const double* values = tally.values
    cdef double width = fabs(values[edge] - values[other_edge])
    for left in range(tally.n_values - 1 - edge if step > 0 else edge, 0, -1):
        if (
            left <= max(<Py_ssize_t>MOST_OUTLIERS, tally.n_values // VALUES_PER_OUTLIER)
            and fabs(values[at + step] - values[edge]) > OUTLIER_WIDTHS * width
            and fabs(values[at + step] - values[at]) > fabs(values[at] - values[other_edge])
        ):
            break
        at += step
    return values[at] + step * max(MARGIN * width, fabs(values[at] - values[edge]))


cdef void learn_limits(const Tally* tally, double* limits) noexcept nogil:
    cdef const double* values = tally.values
    cdef Py_ssize_t low = 0, high = tally.n_values - 1, i
    cdef double commonest = 0, passed, cap, tail
    limits[0] = limits[1] = values[0] if tally.n_values else 0
    if tally.n_values < 2:
        return
    for i in range(tally.n_values):
        commonest = max(commonest, tally.weights[i])
    # One value counts for half at most, or in a column of mostly zeros all the others would be outliers.
    cap = min(commonest, tally.present - commonest)
    tail = BULK * (tally.present - commonest + cap)
    passed = min(tally.weights[low], cap)
    while passed < tail and low < high - 1:
        low += 1
        passed += min(tally.weights[low], cap)
    passed = min(tally.weights[high], cap)
    while passed < tail and high > low + 1:
        high -= 1
        passed += min(tally.weights[high], cap)
    limits[0], limits[1] = limit_beyond(tally, low, high), limit_beyond(tally, high, low)


cdef void learn_knots(const Tally* tally, Py_ssize_t n_ramps, double* knots) noexcept nogil:
    """Quantiles, in which no value counts for more than one ramp's share. Spare knots repeat the last."""
    cdef Py_ssize_t n_knots = 0, i, _round
    cdef double total = tally.present, cap = 0, passed = 0
    for _round in range(4):
        cap, total = total / n_ramps, 0
        for i in range(tally.n_values):
            total += min(tally.weights[i], cap)
    for i in range(tally.n_values - 1):
        passed += min(tally.weights[i], cap)
        if n_knots < n_ramps and (tally.n_values - i <= n_ramps + 1 - n_knots or passed * n_ramps > total * n_knots):
            knots[n_knots] = tally.values[i]
            n_knots += 1
    for i in range(n_knots, n_ramps + 1):
        knots[i] = tally.values[tally.n_values - 1] if tally.n_values else 0


cdef void learn_ramps(
    const Tally* tally, const double* knots, Py_ssize_t n_ramps, double* center, double* scale
) noexcept nogil:
    """`tally` holds places. The scale gives all the ramps together about the variance of one input."""
    cdef Py_ssize_t i, ramp
    cdef double beyond = 0, partly
    i = tally.n_values - 1
    for ramp in range(n_ramps - 1, -1, -1):
        while i >= 0 and tally.values[i] >= ramp + 1:
            beyond += tally.weights[i]
            i -= 1
        partly = beyond
        while i >= 0 and tally.values[i] > ramp:
            partly += tally.weights[i] * (tally.values[i] - ramp)
            beyond += tally.weights[i]
            i -= 1
        center[ramp] = partly / tally.present if tally.n_values else 0
        scale[ramp] = sqrt(max(n_ramps / 6.0, 1.0)) if knots[ramp + 1] > knots[ramp] else INFINITY


cdef void learn_levels(const Tally* tally, Py_ssize_t n_levels, double* center, double* scale) noexcept nogil:
    """The inputs are the levels, then the rare ones together, and then a missing cell."""
    cdef Py_ssize_t i, level
    cdef double total = tally.present + tally.missing
    memset(center, 0, (n_levels + 1) * sizeof(double))
    for i in range(tally.n_values):
        level = <Py_ssize_t>tally.values[i] if 0 <= tally.values[i] < n_levels else n_levels
        center[level if tally.draws[i] >= FEWEST_DRAWS else n_levels] += tally.weights[i] / total
    center[n_levels + 1] = tally.missing / total if total > 0 else 0
    for level in range(n_levels + 2):
        scale[level] = 1 if center[level] > 0 else INFINITY


cdef inline Py_ssize_t level_cell(double value, Py_ssize_t n_levels, const double* scale) noexcept nogil:
    """The input that is 1, or one past the last for a cell that must count as the average."""
    cdef Py_ssize_t level = n_levels + 1
    if value < 0:
        return n_levels + 2
    if value == value:
        level = <Py_ssize_t>value if value < n_levels and isfinite(scale[<Py_ssize_t>value]) else n_levels
    return level if isfinite(scale[level]) else n_levels + 2


cdef inline float standardised(double value, double center, double scale) noexcept nogil:
    return <float>((value - center) / scale)


@cython.final
cdef class Inputs:
    """`columns` is (n_columns, 5): is_category, marks_missing, is_looked_up, n_ramps and n_levels."""

    cdef Arena arena
    cdef Column* columns
    cdef Lookup* lookups
    cdef readonly Py_ssize_t n_columns, n_dense, n_lookups, n_inputs, n_knots
    cdef Py_ssize_t n_entries

    def __cinit__(self, const int32_t[:, ::1] columns not None):
        cdef Column* column
        cdef Py_ssize_t c, size
        require_size("columns", columns.shape[1], 5)
        self.arena, self.n_columns = Arena(), columns.shape[0]
        self.columns = <Column*>self.arena.take(self.n_columns, sizeof(Column))
        self.lookups = <Lookup*>self.arena.take(self.n_columns, sizeof(Lookup))
        for c in range(self.n_columns):
            column = self.columns + c
            column[0] = Column(
                columns[c, 0] != 0, columns[c, 1] != 0, columns[c, 2] != 0, columns[c, 3], columns[c, 4],
                self.n_dense, self.n_knots, self.n_lookups,
            )
            size = column.n_levels + 2 if column.n_levels else column.n_ramps
            # A cell is a float, which holds no larger whole numbers exactly.
            require(min(column.n_ramps, column.n_levels) == 0 and size < 1 << 22, "a lookup's size is out of range")
            require(column.is_looked_up == (size > 0) or column.n_levels, "just the curves and levels can be looked up")
            if column.is_looked_up:
                self.lookups[self.n_lookups] = Lookup(column.n_ramps > 0, size, self.n_inputs, self.n_entries)
                self.n_lookups, self.n_inputs = self.n_lookups + 1, self.n_inputs + size
                self.n_entries += size + 3
            if column.n_levels:
                self.n_dense += 0 if column.is_looked_up else size
            else:
                self.n_dense += 1 + (column.n_ramps > 0) + column.marks_missing
                self.n_knots += 2 + column.n_ramps + (column.n_ramps > 0)
        for c in range(self.n_lookups):
            self.lookups[c].first_input += self.n_dense
        self.n_inputs += self.n_dense
        self.n_knots += 2  # the target's limits

    cdef inline Py_ssize_t first_input(self, const Column* column) noexcept nogil:
        """Of its ramps or its levels."""
        return self.lookups[column.lookup].first_input if column.is_looked_up else column.first_dense

    cdef void learn(self, Py_ssize_t c, Tally* tally, double* center, double* scale, double* knots) noexcept nogil:
        """Learn one column's part of a transform. The values of `tally` are overwritten."""
        cdef const Column* column = self.columns + c
        cdef Py_ssize_t at = column.first_dense, first = self.first_input(column), i
        if column.n_levels:
            learn_levels(tally, column.n_levels, center + first, scale + first)
            return
        knots += column.first_knot
        learn_limits(tally, knots)
        describe_values(tally, knots[0], knots[1], center + at, scale + at)
        if column.n_ramps:
            at += 1
            learn_knots(tally, column.n_ramps, knots + 2)
            for i in range(tally.n_values):
                place_each(knots + 2, column.n_ramps, tally.values + i, 1, tally.values + i)
            describe_values(tally, 0, column.n_ramps, center + at, scale + at)
            learn_ramps(tally, knots + 2, column.n_ramps, center + first, scale + first)
        if column.marks_missing:
            center[at + 1] = tally.missing / (tally.missing + tally.present) if tally.missing else 0
            scale[at + 1] = 1 if tally.missing and tally.present else INFINITY

    cdef void pack(
        self, const double* row, const double* center, const double* scale, const double* knots,
        float* cells, Py_ssize_t step,
    ) noexcept nogil:
        """Write one row's cells, `step` apart."""
        pack_rows(self, &row, 1, center, scale, knots, cells, step)


cdef inline unrolled pack_rows(
    Inputs inputs, const double** rows, const Py_ssize_t n_rows,
    const double* center, const double* scale, const double* knots, float* cells, Py_ssize_t step,
) noexcept nogil:
    """Up to TILE_ROWS `rows`, side by side, with a row's cells `step` apart. By column, the loops run on vectors."""
    cdef double values[TILE_ROWS]
    cdef const Column* column
    cdef float* dense
    cdef float* lookup
    cdef Py_ssize_t c, at, r
    for c in range(inputs.n_columns):
        column = inputs.columns + c
        at = inputs.first_input(column) if column.n_levels else column.first_dense
        dense, lookup = cells + column.first_dense * step, cells + (inputs.n_dense + column.lookup) * step
        for r in range(n_rows):
            values[r] = rows[r][c]
        if column.n_levels:
            pack_levels(column[0], values, n_rows, center + at, scale + at, dense, step, lookup)
        else:
            pack_numbers(
                column[0], values, n_rows, center + at, scale + at, knots + column.first_knot, dense, step, lookup
            )


cdef inline unrolled pack_levels(
    Column column, const double* values, const Py_ssize_t n_rows, const double* center, const double* scale,
    float* dense, Py_ssize_t step, float* lookup,
) noexcept nogil:
    cdef int32_t levels[TILE_ROWS]
    cdef int32_t size = <int32_t>column.n_levels + 2, k
    cdef Py_ssize_t r
    for r in range(n_rows):
        levels[r] = <int32_t>level_cell(values[r], column.n_levels, scale)
    if column.is_looked_up:
        for r in range(n_rows):
            lookup[r] = levels[r]
        return
    for k in range(size):
        for r in range(n_rows):
            dense[k * step + r] = <float>((k == levels[r]) - center[k]) * (levels[r] < size)


cdef inline unrolled pack_numbers(
    Column column, const double* values, const Py_ssize_t n_rows, const double* center, const double* scale,
    const double* limits, float* dense, Py_ssize_t step, float* lookup,
) noexcept nogil:
    """The column's `limits` are followed by the ends of its ramps."""
    cdef double places[TILE_ROWS]
    # A cell is known if it is at least this, which NaN never is.
    cdef double least = 0 if column.is_category else -INFINITY, low = limits[0], high = limits[1]
    cdef Py_ssize_t at = 0, r
    cdef float cell
    for r in range(n_rows):
        cell = standardised(min(max(values[r], low), high), center[0], scale[0])
        dense[r] = cell if values[r] >= least else 0
    if column.n_ramps:
        at = 1
        place_each(limits + 2, column.n_ramps, values, n_rows, places)
        for r in range(n_rows):
            cell = standardised(places[r], center[1], scale[1])
            dense[step + r] = cell if values[r] >= least else 0
            lookup[r] = <float>(places[r] if values[r] >= least else column.n_ramps + 1)
    if column.marks_missing:
        for r in range(n_rows):
            dense[(at + 1) * step + r] = standardised(values[r] != values[r], center[at + 1], scale[at + 1])


cdef void describe_values(const Tally* tally, double low, double high, double* center, double* scale) noexcept nogil:
    """As `describe_columns`, for values that are held within limits."""
    cdef double origin = min(max(tally.values[0], low), high) if tally.n_values else 0
    cdef double first = 0, second = 0, gap
    cdef Py_ssize_t i
    for i in range(tally.n_values):
        gap = min(max(tally.values[i], low), high) - origin
        first += tally.weights[i] * gap
        second += tally.weights[i] * gap * gap
    if tally.n_values:
        first, second = first / tally.present, second / tally.present
    center[0], second = origin + first, second - first * first
    if tally.n_values == 2 and tally.values[0] == 0 and tally.values[1] == 1:
        second = 1
    scale[0] = sqrt(second) if second > 0 else INFINITY
