# The part of a first layer that curves and categories feed, with units across the lanes.
#
# All the ramps of a curve add up to a line through its knots, so a row needs only the two entries of a table that
# it lies between. A category needs one. After a lookup's own entries come zeros, for a cell that has no effect.

cdef enum:
    # The vectors of a row that are kept in registers together.
    LOOKUP_SPAN = 4
    # Lookups are taken in groups, whose tables stay in the first-level cache while all the rows visit them.
    # One entry of each lookup in a group comes to so many bytes.
    GROUP_BYTES = 2048


@cython.final
cdef class Lookups:
    """The tables for `n_units` units, on at most `capacity` rows at once.

    An entry, like each input's weights, is `width` vectors.
    """

    cdef Arena arena
    cdef Inputs inputs
    cdef Py_ssize_t width, group_size
    cdef int span  # the vectors of an entry that are taken together
    cdef vec* table
    cdef vec* gradient  # by the entries times their gain; all zero between passes
    cdef float* gains  # a multiplier for each lookup
    # The transform, by input.
    cdef float* centers
    cdef float* factors
    # Where the latest rows lie: an entry's first float, and the fraction of the way to the next entry.
    # Each row is `pitch` numbers, with one for each lookup.
    cdef Py_ssize_t n_rows, pitch
    cdef int32_t* entries
    cdef float* fractions
    # By lookup, in whole vectors.
    cdef int32_t* is_between  # whether any row has a fraction; none does in a category, or at a curve's knots
    cdef int32_t* first_entries
    cdef float* is_lookup  # 0 in the padding

    def __cinit__(self, Inputs inputs not None, Py_ssize_t n_units, Py_ssize_t capacity=TILE_ROWS):
        cdef Py_ssize_t i
        self.arena, self.inputs, self.width = Arena(), inputs, ceil_div(n_units, LANES)
        self.span = LOOKUP_SPAN if self.width % LOOKUP_SPAN == 0 else 2 - self.width % 2
        self.group_size = max(GROUP_BYTES // (self.width * <Py_ssize_t>sizeof(vec)), 4)
        require(inputs.n_entries * self.width * LANES <= INT32_MAX, "too many weights")
        self.table = self.arena.vectors(inputs.n_entries * self.width)
        self.gradient = self.arena.vectors(inputs.n_entries * self.width)
        self.gains = <float*>self.arena.take(inputs.n_lookups, sizeof(float))
        self.centers = <float*>self.arena.take(inputs.n_inputs, sizeof(float))
        self.factors = <float*>self.arena.take(inputs.n_inputs, sizeof(float))
        self.pitch = ceil_div(inputs.n_lookups, LANES) * LANES
        self.entries = self.arena.integers(capacity * self.pitch)
        self.fractions = <float*>self.arena.take(capacity * self.pitch, sizeof(float))
        self.is_between, self.first_entries = self.arena.integers(self.pitch), self.arena.integers(self.pitch)
        self.is_lookup = <float*>self.arena.take(self.pitch, sizeof(float))
        for i in range(inputs.n_lookups):
            self.gains[i], self.is_lookup[i], self.first_entries[i] = 1, 1, <int32_t>inputs.lookups[i].first_entry

    cdef void set_transform(self, const double* center, const double* scale) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.inputs.n_dense, self.inputs.n_inputs):
            self.centers[i], self.factors[i] = <float>center[i], <float>(1 / scale[i])

    cdef void tabulate(self, Py_ssize_t i, const vec* weights) noexcept nogil:
        """Fill lookup i's table from its own `weights`."""
        cdef Py_ssize_t block
        for block in range(self.width // self.span):
            if self.span > 2:
                tabulate_span(self, self.inputs.lookups[i], weights, block * LOOKUP_SPAN, LOOKUP_SPAN)
            elif self.span == 2:
                tabulate_span(self, self.inputs.lookups[i], weights, block * 2, 2)
            else:
                tabulate_span(self, self.inputs.lookups[i], weights, block, 1)

    cdef void locate(self, Matrix cells) noexcept nogil:
        """Find the entries of every row. This reads whole vectors, and so may look beyond the last row's cells."""
        cdef int32_t entry_size = <int32_t>(self.width * LANES)
        cdef Py_ssize_t n_vectors = self.pitch // LANES, r, v
        cdef vec_bits* entries = <vec_bits*>self.entries
        cdef vec* fractions = <vec*>self.fractions
        cdef vec_bits whole, first
        cdef vec places, largest, is_lookup
        if cells.input_step != 1:
            transpose(cells.values, cells.input_step, cells.n_inputs, cells.n_units, self.fractions, self.pitch)
            cells.values, cells.unit_step = self.fractions, self.pitch
        self.n_rows = cells.n_units
        for v in range(n_vectors):
            first, is_lookup, largest = (<vec_bits*>self.first_entries)[v], (<vec*>self.is_lookup)[v], splat(0)
            for r in range(cells.n_units):
                memcpy(&places, cells.values + r * cells.unit_step + v * LANES, sizeof(vec))
                places = where(is_lookup, places, splat(0))
                whole = to_integers(places)
                places = places - to_floats(whole)
                entries[r * n_vectors + v] = (first + whole) * entry_size
                fractions[r * n_vectors + v] = places
                largest = at_least(places, largest)
            (<vec_bits*>self.is_between)[v] = to_integers(where(largest, splat(1), splat(0)))

    cdef inline Py_ssize_t end_of_group(self, Py_ssize_t start) noexcept nogil:
        """The last group takes in any few that would be left over."""
        cdef Py_ssize_t n_left = self.inputs.n_lookups - start
        return start + (self.group_size if 2 * n_left > 3 * self.group_size else n_left)

    cdef void add(self, const Matrix* cells, vec* out) noexcept nogil:
        """Add each row's entries to `out` (n_rows, width). `cells` has a unit per row and an input per lookup."""
        cdef Py_ssize_t start = 0, stop, block
        self.locate(cells[0])
        while start < self.inputs.n_lookups:
            stop = self.end_of_group(start)
            for block in range(self.width // self.span):
                if self.span > 2:
                    add_span(self, start, stop, out, block * LOOKUP_SPAN, LOOKUP_SPAN)
                elif self.span == 2:
                    add_span(self, start, stop, out, block * 2, 2)
                else:
                    add_span(self, start, stop, out, block, 1)
            start = stop

    cdef Py_ssize_t spread(self, Py_ssize_t start, const vec* deltas) noexcept nogil:
        """After `add`, add each row's `deltas` to the gradient of the entries that it read.

        This does the group of lookups from `start`, and returns its end.
        """
        cdef Py_ssize_t stop = self.end_of_group(start), block
        for block in range(self.width // self.span):
            if self.span > 2:
                spread_span(self, start, stop, deltas, block * LOOKUP_SPAN, LOOKUP_SPAN)
            elif self.span == 2:
                spread_span(self, start, stop, deltas, block * 2, 2)
            else:
                spread_span(self, start, stop, deltas, block, 1)
        return stop

    cdef void take_gradient(self, Py_ssize_t i, vec* out) noexcept nogil:
        """Turn lookup i's `gradient` into that by its weights, in `out`."""
        cdef Py_ssize_t block
        for block in range(self.width // self.span):
            if self.span > 2:
                take_span(self, self.inputs.lookups[i], out, block * LOOKUP_SPAN, LOOKUP_SPAN)
            elif self.span == 2:
                take_span(self, self.inputs.lookups[i], out, block * 2, 2)
            else:
                take_span(self, self.inputs.lookups[i], out, block, 1)

    cdef void add_in_order(self, const Matrix* cells, vec* out) noexcept nogil:
        """As `add` with no gains, but rounding never turns a curve back, nor moves it where it is flat."""
        cdef const vec* entry
        cdef vec here, there, between
        cdef Py_ssize_t width = self.width, r, i, v
        cdef float place
        for r in range(cells.n_units):
            for i in range(self.inputs.n_lookups):
                place = cells.values[r * cells.unit_step + i * cells.input_step]
                entry = self.table + (self.inputs.lookups[i].first_entry + <int>place) * width
                for v in range(width):
                    here, there = entry[v], entry[width + v]
                    between = here + splat(place - <int>place) * (there - here)
                    between = at_most(at_least(between, at_most(here, there)), at_least(here, there))
                    out[r * width + v] = out[r * width + v] + between


# Each of these does its method's work on `span` vectors of every entry, from the `first`.

cdef inline unrolled tabulate_span(
    Lookups tables, Lookup lookup, const vec* weights, Py_ssize_t first, const int span
) noexcept nogil:
    cdef vec sums[LOOKUP_SPAN]
    cdef Py_ssize_t width = tables.width, k, v
    cdef vec* table = tables.table + lookup.first_entry * width + first
    cdef const float* centers = tables.centers + lookup.first_input
    cdef const float* factors = tables.factors + lookup.first_input
    cdef vec factor, weight
    weights += first
    for v in range(span):
        sums[v] = splat(0)
    for k in range(lookup.size):
        for v in range(span):
            sums[v] = sums[v] - splat(centers[k] * factors[k]) * weights[k * width + v]
    for k in range(lookup.size):
        factor = splat(factors[k])
        for v in range(span):
            weight = weights[k * width + v]
            if lookup.is_curve:
                table[k * width + v] = sums[v]
                sums[v] = sums[v] + factor * weight
            else:
                table[k * width + v] = sums[v] + factor * weight
    for v in range(span if lookup.is_curve else 0):
        table[lookup.size * width + v] = sums[v]


cdef inline unrolled add_span(
    Lookups tables, Py_ssize_t start, Py_ssize_t stop, vec* out, Py_ssize_t first, const int span
) noexcept nogil:
    """With no gains, both branches give the same bits at a knot, so no row's sum depends on the other rows."""
    cdef vec sums[LOOKUP_SPAN]
    cdef const vec* table = tables.table + first
    cdef const vec* entry
    cdef const int32_t* entries = tables.entries
    cdef const int32_t* is_between = tables.is_between
    cdef const float* fractions = tables.fractions
    cdef const float* gains = tables.gains
    cdef Py_ssize_t width = tables.width, pitch = tables.pitch, _row, i, v
    cdef vec here, onward
    out += first
    for _row in range(tables.n_rows):
        for v in range(span):
            sums[v] = out[v]
        for i in range(start, stop):
            entry, here = <const vec*>(<const float*>table + entries[i]), in_register(splat(gains[i]))
            if is_between[i]:
                onward = here * splat(fractions[i])
                # The two are added first, so that the sum waits for one addition and not for two products.
                for v in range(span):
                    sums[v] = sums[v] + ((here - onward) * entry[v] + onward * (entry + width)[v])
            else:
                for v in range(span):
                    sums[v] = sums[v] + here * entry[v]
        for v in range(span):
            out[v] = sums[v]
        out, entries, fractions = out + width, entries + pitch, fractions + pitch


cdef inline unrolled spread_span(
    Lookups tables, Py_ssize_t start, Py_ssize_t stop, const vec* deltas, Py_ssize_t first, const int span
) noexcept nogil:
    """Row by row. Lookup by lookup, each row of a common level would wait for the one before it."""
    cdef vec row[LOOKUP_SPAN]
    cdef vec* gradient = tables.gradient + first
    cdef vec* entry
    cdef const int32_t* entries = tables.entries
    cdef const int32_t* is_between = tables.is_between
    cdef const float* fractions = tables.fractions
    cdef Py_ssize_t width = tables.width, pitch = tables.pitch, _row, i, v
    cdef vec onward
    deltas += first
    for _row in range(tables.n_rows):
        for v in range(span):
            row[v] = deltas[v]
        for i in range(start, stop):
            entry = <vec*>(<float*>gradient + entries[i])
            if is_between[i]:
                onward = in_register(splat(fractions[i]))
                for v in range(span):
                    entry[v] = entry[v] + (splat(1) - onward) * row[v]
                entry += width
                for v in range(span):
                    entry[v] = entry[v] + onward * row[v]
            else:
                for v in range(span):
                    entry[v] = entry[v] + row[v]
        deltas, entries, fractions = deltas + width, entries + pitch, fractions + pitch


cdef inline unrolled take_span(
    Lookups tables, Lookup lookup, vec* out, Py_ssize_t first, const int span
) noexcept nogil:
    cdef vec totals[LOOKUP_SPAN]
    cdef vec sums[LOOKUP_SPAN]
    cdef Py_ssize_t width = tables.width, k, v
    cdef vec* gradient = tables.gradient + lookup.first_entry * width + first
    cdef const float* centers = tables.centers + lookup.first_input
    cdef const float* factors = tables.factors + lookup.first_input
    cdef vec center, factor, zero = in_register(splat(0))
    out += first
    for v in range(span):
        totals[v] = sums[v] = splat(0)
    for k in range(lookup.size - 1 + lookup.is_curve, -1, -1):
        for v in range(span):
            totals[v] = totals[v] + gradient[k * width + v]
    for k in range(lookup.size - 1, -1, -1):
        center, factor = splat(centers[k]), splat(factors[k])
        for v in range(span):
            # A ramp lifts every knot after it.
            sums[v] = sums[v] + gradient[(k + 1) * width + v] if lookup.is_curve else gradient[k * width + v]
            out[k * width + v], gradient[(k + 1) * width + v] = factor * (sums[v] - center * totals[v]), zero
    for v in range(span):
        gradient[v] = gradient[(lookup.size + 1) * width + v] = gradient[(lookup.size + 2) * width + v] = zero


@cython.final
cdef class TileLookups:
    """Lookups for the passes that have rows across the lanes, which turn each tile on its side for them."""

    cdef Arena arena
    cdef Inputs inputs
    cdef Lookups lookups
    cdef Py_ssize_t n_units, pitch  # the floats in a row of units
    cdef vec* by_row  # a tile's net inputs or deltas
    cdef vec* by_input  # one lookup's weights or their gradient

    def __cinit__(self, Inputs inputs not None, Py_ssize_t n_units):
        self.arena, self.inputs, self.lookups = Arena(), inputs, Lookups(inputs, n_units)
        self.n_units, self.pitch = n_units, self.lookups.width * LANES
        self.by_row = self.arena.vectors(TILE_ROWS * self.lookups.width)
        self.by_input = self.arena.vectors(inputs.n_inputs * self.lookups.width)

    cdef void load(self, const float* weights, const double* center, const double* scale) noexcept nogil:
        cdef const Lookup* lookup
        cdef Py_ssize_t i
        self.lookups.set_transform(center, scale)
        for i in range(self.inputs.n_lookups):
            lookup = self.inputs.lookups + i
            transpose(
                weights + lookup.first_input, self.inputs.n_inputs + 1, self.n_units, lookup.size,
                <float*>self.by_input, self.pitch,
            )
            self.lookups.tabulate(i, self.by_input)

    cdef inline Matrix cells_of(self, const vec* tile, int n_vectors) noexcept nogil:
        cdef const float* cells = <const float*>(tile + self.inputs.n_dense * TILE)
        return Matrix(cells, NULL, n_vectors * LANES, self.inputs.n_lookups, 1, TILE_ROWS)

    cdef void forward(self, const vec* tile, vec* values, int n_vectors, bint in_order) noexcept nogil:
        cdef Py_ssize_t n_rows = n_vectors * LANES
        cdef Matrix cells = self.cells_of(tile, n_vectors)
        transpose(<float*>values, TILE_ROWS, self.n_units, n_rows, <float*>self.by_row, self.pitch)
        if in_order:
            self.lookups.add_in_order(&cells, self.by_row)
        else:
            self.lookups.add(&cells, self.by_row)
        transpose(<float*>self.by_row, self.pitch, n_rows, self.n_units, <float*>values, TILE_ROWS)

    cdef void backward(self, const vec* deltas, int n_vectors) noexcept nogil:
        """For the tile that last went forward."""
        cdef Py_ssize_t start = 0
        transpose(<const float*>deltas, TILE_ROWS, self.n_units, n_vectors * LANES, <float*>self.by_row, self.pitch)
        while start < self.inputs.n_lookups:
            start = self.lookups.spread(start, self.by_row)

    cdef void add_gradient(self, vec* partials) noexcept nogil:
        """Move the gradient so far to the first lane of each weight's vector."""
        cdef const Lookup* lookup
        cdef Py_ssize_t i, unit, k
        for i in range(self.inputs.n_lookups):
            lookup = self.inputs.lookups + i
            self.lookups.take_gradient(i, self.by_input)
            for unit in range(self.n_units):
                for k in range(lookup.size):
                    (<float*>(partials + unit * (self.inputs.n_inputs + 1) + lookup.first_input + k))[0] += (
                        (<float*>self.by_input)[k * self.pitch + unit]
                    )


cdef void transpose(
    const float* source, Py_ssize_t source_step, Py_ssize_t n_rows, Py_ssize_t n_columns, float* out, Py_ssize_t step
) noexcept nogil:
    """out[column * step + row] = source[row * source_step + column]"""
    cdef Py_ssize_t row, column, down, across
    if min(n_rows, n_columns) >= LANES:
        for down in range(ceil_div(n_rows, LANES)):
            for across in range(ceil_div(n_columns, LANES)):
                # A last square overlaps the one before it.
                row, column = min(down * LANES, n_rows - LANES), min(across * LANES, n_columns - LANES)
                transpose_square(source + row * source_step + column, source_step, out + column * step + row, step)
    elif n_columns >= n_rows:
        for row in range(n_rows):
            for column in range(n_columns):
                out[column * step + row] = source[row * source_step + column]
    else:
        for column in range(n_columns):
            for row in range(n_rows):
                out[column * step + row] = source[row * source_step + column]
