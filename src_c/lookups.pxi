# The part of a first layer that curves and categories feed, with units across the lanes.
#
# All the ramps of a curve add up to a line through its knots, so a row needs only the two entries of a table that
# it lies between. A category needs one. After a lookup's own entries come zeros, for a cell that says nothing.

cdef enum:
    # The vectors of a row that are kept in registers together.
    SPAN = WIDE_UNITS // 2


@cython.final
cdef class Lookups:
    """The tables for `n_units` units. An entry, like each input's weights, is `width` vectors."""

    cdef Arena arena
    cdef Inputs inputs
    cdef Py_ssize_t width
    cdef vec* table
    cdef vec* gradient  # by the entries times their gain; all zero between passes
    cdef float* gains  # a multiplier for each lookup
    cdef vec* sums  # room for one entry

    def __cinit__(self, Inputs inputs not None, Py_ssize_t n_units):
        cdef Py_ssize_t i
        self.arena, self.inputs, self.width = Arena(), inputs, ceil_div(n_units, LANES)
        self.table = self.arena.vectors(inputs.n_entries * self.width)
        self.gradient = self.arena.vectors(inputs.n_entries * self.width)
        self.gains = <float*>self.arena.take(inputs.n_lookups, sizeof(float))
        self.sums = self.arena.vectors(self.width)
        for i in range(inputs.n_lookups):
            self.gains[i] = 1

    cdef void tabulate(
        self, Py_ssize_t i, const vec* weights, const double* center, const double* scale
    ) noexcept nogil:
        """Fill lookup i's table from its own `weights`."""
        cdef const Lookup* lookup = self.inputs.lookups + i
        cdef vec* table = self.table + lookup.first_entry * self.width
        cdef Py_ssize_t width = self.width, k, v
        cdef vec factor
        center, scale = center + lookup.first_input, scale + lookup.first_input
        memset(self.sums, 0, width * sizeof(vec))
        for k in range(lookup.size):
            add_scaled(self.sums, self.sums, <float>(-center[k] / scale[k]), weights + k * width, width)
        if lookup.is_curve:
            memcpy(table, self.sums, width * sizeof(vec))
        for k in range(lookup.size):
            factor = splat(<float>(1 / scale[k]))
            for v in range(k * width, (k + 1) * width):
                if lookup.is_curve:
                    table[v + width] = table[v] + factor * weights[v]
                else:
                    table[v] = self.sums[v - k * width] + factor * weights[v]

    cdef void take_gradient(self, Py_ssize_t i, const double* center, const double* scale, vec* out) noexcept nogil:
        """Turn lookup i's `gradient` into that by its weights, in `out`."""
        cdef const Lookup* lookup = self.inputs.lookups + i
        cdef vec* gradient = self.gradient + lookup.first_entry * self.width
        cdef Py_ssize_t width = self.width, k, v
        cdef const vec* own = gradient + width if lookup.is_curve else gradient
        cdef vec factor, share
        center, scale = center + lookup.first_input, scale + lookup.first_input
        if lookup.is_curve:
            # A ramp lifts every knot after it.
            for v in range(lookup.size * width - 1, -1, -1):
                gradient[v] = gradient[v] + gradient[v + width]
            memcpy(self.sums, gradient, width * sizeof(vec))
        else:
            memset(self.sums, 0, width * sizeof(vec))
            for k in range(lookup.size):
                add_scaled(self.sums, self.sums, 1, gradient + k * width, width)
        for k in range(lookup.size):
            factor, share = splat(<float>(1 / scale[k])), splat(<float>center[k])
            for v in range(width):
                out[k * width + v] = factor * (own[k * width + v] - share * self.sums[v])
        memset(gradient, 0, (lookup.size + 3) * width * sizeof(vec))

    cdef void add(self, const Matrix* cells, vec* out) noexcept nogil:
        """Add each row's entries to `out` (n_rows, width). `cells` has a unit per row and an input per lookup."""
        cdef Py_ssize_t r, v
        for r in range(cells.n_units):
            v = 0
            while self.width - v >= SPAN:
                add_span(self, cells.values + r * cells.unit_step, cells.input_step, v, SPAN, out + r * self.width)
                v += SPAN
            while v < self.width:
                add_span(self, cells.values + r * cells.unit_step, cells.input_step, v, 1, out + r * self.width)
                v += 1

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

    cdef inline void spread(self, Py_ssize_t i, float cell, const vec* deltas) noexcept nogil:
        """Add one row's `deltas` to the gradient of the entries that it read."""
        cdef const Lookup* lookup = self.inputs.lookups + i
        cdef Py_ssize_t width = self.width, at = <int>cell, v
        cdef vec* entry = self.gradient + (lookup.first_entry + at) * width
        cdef float onward = cell - at
        cdef vec delta
        if not lookup.is_curve:
            for v in range(width):
                entry[v] = entry[v] + deltas[v]
            return
        for v in range(width):
            delta = deltas[v]
            entry[v] = entry[v] + splat(<float>1 - onward) * delta
            entry[width + v] = entry[width + v] + splat(onward) * delta


cdef inline unrolled add_span(
    Lookups own, const float* cells, Py_ssize_t step, Py_ssize_t first, const int span, vec* out
) noexcept nogil:
    cdef vec sums[SPAN]
    cdef const Lookup* lookups = own.inputs.lookups
    cdef const vec* entry
    cdef Py_ssize_t width = own.width, i, v
    cdef float onward, gain
    cdef int at
    for v in range(span):
        sums[v] = out[first + v]
    for i in range(own.inputs.n_lookups):
        at, gain = <int>cells[i * step], own.gains[i]
        entry = own.table + (lookups[i].first_entry + at) * width + first
        if lookups[i].is_curve:
            onward = gain * (cells[i * step] - at)
            for v in range(span):
                sums[v] = sums[v] + (splat(gain - onward) * entry[v] + splat(onward) * entry[width + v])
        else:
            for v in range(span):
                sums[v] = sums[v] + splat(gain) * entry[v]
    for v in range(span):
        out[first + v] = sums[v]


@cython.final
cdef class TileLookups:
    """Lookups for the passes that have rows across the lanes, which turn each tile on its side for them."""

    cdef Arena arena
    cdef Inputs inputs
    cdef Lookups lookups
    cdef Py_ssize_t n_units, pitch  # the floats in a row of units
    cdef const double* center
    cdef const double* scale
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
        self.center, self.scale = center, scale
        for i in range(self.inputs.n_lookups):
            lookup = self.inputs.lookups + i
            transpose(
                weights + lookup.first_input, self.inputs.n_inputs + 1, self.n_units, lookup.size,
                <float*>self.by_input, self.pitch,
            )
            self.lookups.tabulate(i, self.by_input, center, scale)

    cdef void forward(self, const vec* tile, vec* values, int n_vectors, bint in_order) noexcept nogil:
        cdef Py_ssize_t n_rows = n_vectors * LANES
        cdef Matrix cells = Matrix(
            <const float*>(tile + self.inputs.n_dense * TILE), NULL, n_rows, self.inputs.n_lookups, 1, TILE_ROWS
        )
        transpose(<float*>values, TILE_ROWS, self.n_units, n_rows, <float*>self.by_row, self.pitch)
        if in_order:
            self.lookups.add_in_order(&cells, self.by_row)
        else:
            self.lookups.add(&cells, self.by_row)
        transpose(<float*>self.by_row, self.pitch, n_rows, self.n_units, <float*>values, TILE_ROWS)

    cdef void backward(self, const vec* tile, const vec* deltas, int n_vectors) noexcept nogil:
        cdef const float* cells = <const float*>(tile + self.inputs.n_dense * TILE)
        cdef Py_ssize_t r, i
        transpose(<const float*>deltas, TILE_ROWS, self.n_units, n_vectors * LANES, <float*>self.by_row, self.pitch)
        for r in range(n_vectors * LANES):
            for i in range(self.inputs.n_lookups):
                self.lookups.spread(i, cells[i * TILE_ROWS + r], self.by_row + r * self.lookups.width)

    cdef void add_gradient(self, vec* lanes) noexcept nogil:
        """Move the gradient so far to the first lane of each weight's vector."""
        cdef const Lookup* lookup
        cdef Py_ssize_t i, unit, k
        for i in range(self.inputs.n_lookups):
            lookup = self.inputs.lookups + i
            self.lookups.take_gradient(i, self.center, self.scale, self.by_input)
            for unit in range(self.n_units):
                for k in range(lookup.size):
                    (<float*>(lanes + unit * (self.inputs.n_inputs + 1) + lookup.first_input + k))[0] += (
                        (<float*>self.by_input)[k * self.pitch + unit]
                    )


cdef inline void transpose(
    const float* source, Py_ssize_t source_step, Py_ssize_t n_rows, Py_ssize_t n_columns, float* out, Py_ssize_t step
) noexcept nogil:
    """out[column * step + row] = source[row * source_step + column], with the longer loop inside."""
    cdef Py_ssize_t row, column
    if n_columns >= n_rows:
        for row in range(n_rows):
            for column in range(n_columns):
                out[column * step + row] = source[row * source_step + column]
    else:
        for column in range(n_columns):
            for row in range(n_rows):
                out[column * step + row] = source[row * source_step + column]
