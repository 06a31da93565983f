# One network whose first layer is a table of terms, with units across the lanes.

cpdef enum Activation:
    TANH = 0
    LOGISTIC = 1
    RELU = 2

cdef enum:
    # A column's entries begin with those for a level never seen and for a missing cell.
    UNKNOWN = 0
    MISSING = 1
    FIRST_POINT = 2
    # The vectors of a layer that are kept in registers together.
    BLOCK = 4
    # The rows whose cells are looked up together.
    ROWS = 16

cdef struct Dense:
    Py_ssize_t n_inputs, n_units, width
    vec* weights  # a row of `width` vectors for each input; in the last layer, a row for each unit
    vec* biases

# Where a cell lies: this `fraction` of the way from one entry to the next.
cdef struct Position:
    const vec* entry
    const vec* next
    float fraction


cdef inline void read_term(Position position, Py_ssize_t width, vec* out) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(width):
        out[v] = position.entry[v] + splat(position.fraction) * (position.next[v] - position.entry[v])


cdef vec* padded(Arena arena, const float[:, :] matrix) except NULL:
    """A copy in which each row is whole vectors."""
    cdef Py_ssize_t width = ceil_div(matrix.shape[1], LANES), i, k
    cdef vec* copy = arena.vectors(matrix.shape[0] * width)
    for i in range(matrix.shape[0]):
        for k in range(matrix.shape[1]):
            (<float*>(copy + i * width))[k] = matrix[i, k]
    return copy


cdef inline unrolled multiply(
    const Dense* layer, const float* inputs, Py_ssize_t first, const int span, vec* out
) noexcept nogil:
    # Even and odd inputs apart, or each product would wait for the one before it.
    cdef vec even[BLOCK]
    cdef vec odd[BLOCK]
    cdef const vec* weights = layer.weights + first
    cdef Py_ssize_t width = layer.width, pair, v
    for v in range(span):
        even[v], odd[v] = layer.biases[first + v], splat(0)
    for pair in range(layer.n_inputs // 2):
        for v in range(span):
            even[v] = even[v] + splat(inputs[2 * pair]) * weights[v]
            odd[v] = odd[v] + splat(inputs[2 * pair + 1]) * weights[width + v]
        weights += 2 * width
    for v in range(span):
        if layer.n_inputs % 2:
            even[v] = even[v] + splat(inputs[layer.n_inputs - 1]) * weights[v]
        out[first + v] = even[v] + odd[v]


cdef inline void activate(Activation activation, const vec* sums, Py_ssize_t width, vec* out) noexcept nogil:
    cdef Py_ssize_t v
    if activation == RELU:
        for v in range(width):
            out[v] = at_least(sums[v], splat(0))
    elif activation == TANH:
        for v in range(width):
            out[v] = vec_tanh(sums[v])
    else:
        for v in range(width):
            out[v] = splat(0.5) + splat(0.5) * vec_tanh(splat(0.5) * sums[v])


@cython.final
cdef class TabledNetwork:
    """Column c has the `entries` (n_entries, n_units) from `starts[c]` to `starts[c + 1]`.

    A category has an entry for each level. A number has one for each of its `points` (n_entries,), which rise, and
    its term is the line through them. `layers` are the weights (n_inputs, n_units) and biases of the later layers.
    """

    cdef Arena arena
    cdef const int32_t[::1] starts
    cdef const uint8_t[::1] is_category
    cdef const double[::1] points
    cdef vec* entries
    cdef vec* biases
    cdef Dense* layers
    cdef Activation activation
    cdef Py_ssize_t n_columns, n_layers, n_outputs, width, widest

    def __cinit__(
        self, const int32_t[::1] starts not None, const uint8_t[::1] is_category not None,
        const double[::1] points not None, entries, biases, list layers not None, Activation activation,
    ):
        cdef Py_ssize_t c, depth, n_units = entries.shape[1]
        cdef Dense* layer
        self.n_columns, self.n_layers = is_category.shape[0], len(layers)
        require(self.n_columns > 0, "there are no columns")
        require_size("starts", starts.shape[0], self.n_columns + 1)
        require(starts[0] == 0 and starts[self.n_columns] == points.shape[0] == len(entries), "the entries do not fit")
        for c in range(self.n_columns):
            require(<Py_ssize_t>starts[c] + FIRST_POINT < starts[c + 1], "a column has too few entries")
        require_size("biases", len(biases), n_units)
        self.starts, self.is_category, self.points, self.activation = starts, is_category, points, activation
        self.arena = Arena()
        self.entries, self.biases = padded(self.arena, entries), padded(self.arena, biases[None])
        self.width = self.widest = ceil_div(n_units, LANES)
        self.layers = <Dense*>self.arena.take(self.n_layers, sizeof(Dense))
        for depth, (weights, biases) in enumerate(layers):
            require(weights.shape == (n_units, len(biases)), "the layers do not fit together")
            layer = self.layers + depth
            layer.n_inputs, layer.n_units = weights.shape
            n_units, layer.width = layer.n_units, ceil_div(layer.n_units, LANES)
            layer.weights = padded(self.arena, weights.T if depth == self.n_layers - 1 else weights)
            layer.biases = padded(self.arena, biases[None])
            self.widest = max(self.widest, layer.width)
        self.n_outputs = n_units

    cdef void locate(
        self, Py_ssize_t c, const double* cells, Py_ssize_t step, Py_ssize_t n_rows, Position* out
    ) noexcept nogil:
        """For up to ROWS `cells` of one column. They are searched together, as each search waits on its last step."""
        cdef Py_ssize_t start = self.starts[c], last = self.starts[c + 1] - 1, first = start + FIRST_POINT
        cdef Py_ssize_t left = 0 if self.is_category[c] else last - first, half, r, at
        cdef const double* points = &self.points[0]
        cdef Py_ssize_t below[ROWS]
        cdef double value
        for r in range(n_rows):
            below[r] = first
        while left > 1:
            half = left // 2
            for r in range(n_rows):
                below[r] += half * (points[below[r] + half] < cells[r * step])
            left -= half
        for r in range(n_rows):
            value, at, out[r].fraction = cells[r * step], below[r], 0
            if value != value:
                at = start + MISSING
            elif self.is_category[c]:
                at = start + UNKNOWN if value < 0 else first + <Py_ssize_t>min(value, <double>(last - first))
            elif value >= points[last]:
                at = last
            elif at < last and value > points[at]:
                out[r].fraction = (value - points[at]) / (points[at + 1] - points[at])
            out[r].entry = self.entries + at * self.width
            out[r].next = out[r].entry + self.width * (out[r].fraction != 0)

    cdef void locate_rows(self, const double* rows, Py_ssize_t n_rows, Position* out) noexcept nogil:
        cdef Py_ssize_t c
        for c in range(self.n_columns):
            self.locate(c, rows + c, self.n_columns, n_rows, out + c * ROWS)

    cdef void finish(self, const vec* sums, vec* scratch, double* out) noexcept nogil:
        """Run the later layers on the first one's `sums`. `scratch` is twice the widest layer."""
        cdef Py_ssize_t width = self.width, depth, v, k
        cdef const Dense* layer
        cdef vec* later = scratch + self.widest
        for depth in range(self.n_layers):
            layer = self.layers + depth
            activate(self.activation, sums, width, scratch)
            if depth == self.n_layers - 1:
                for k in range(self.n_outputs):
                    out[k] = (<float*>layer.biases)[k] + dot(scratch, layer.weights + k * width, width)
                return
            v = 0
            while layer.width - v >= BLOCK:
                multiply(layer, <float*>scratch, v, BLOCK, later)
                v += BLOCK
            while v < layer.width:
                multiply(layer, <float*>scratch, v, 1, later)
                v += 1
            sums, width = later, layer.width
        for k in range(self.n_outputs):
            out[k] = (<const float*>sums)[k]

    cdef int check(
        self, const double[:, ::1] table, const int32_t[::1] columns, Py_ssize_t n_versions, double[:, :, ::1] out
    ) except -1:
        require_size("table", table.shape[1], self.n_columns)
        require_indices("columns", columns, self.n_columns)
        require_shape("out", out.shape, table.shape[0], n_versions)
        return require_size("out", out.shape[2], self.n_outputs)

    cdef void read_terms(self, const double[:, ::1] table, Py_ssize_t r, Position* positions, vec* out) noexcept nogil:
        """Those of row r. The rows must be read in turn, as `positions` serves several."""
        cdef Py_ssize_t c
        if r % ROWS == 0:
            self.locate_rows(&table[r, 0], min(table.shape[0] - r, <Py_ssize_t>ROWS), positions)
        for c in range(self.n_columns):
            read_term(positions[c * ROWS + r % ROWS], self.width, out + c * self.width)

    def walks(
        self, const double[:, ::1] table not None, const double[:, ::1] origins not None,
        const int32_t[::1] columns not None, double[:, :, ::1] out not None,
    ):
        """Each walk has n_columns + 1 versions: its origin, and then with one more of its `columns` from the row.

        `columns` holds each walk's order in turn. Without `origins`, each walk begins with no column's term.
        """
        cdef Py_ssize_t width = self.width, n_columns = self.n_columns, n_walks = columns.shape[0] // n_columns
        cdef Py_ssize_t r, walk, step, c, v
        self.check(table, columns, n_walks * (n_columns + 1), out)
        if origins.shape[0]:
            require_shape("origins", origins.shape, n_walks, n_columns)
        cdef Arena arena = Arena()
        cdef Position* positions = <Position*>arena.take(n_columns * ROWS, sizeof(Position))
        cdef vec* terms = arena.vectors(n_columns * width)
        cdef vec* origin_terms = arena.vectors(n_walks * n_columns * width)
        cdef vec* origin_sums = arena.vectors(n_walks * width)
        cdef double* origin_outputs = arena.doubles(n_walks * self.n_outputs)
        cdef vec* sums = arena.vectors((n_columns + 1) * width)
        cdef vec* scratch = arena.vectors(2 * self.widest)
        cdef vec* replaced
        cdef double* outputs
        with nogil:
            for walk in range(n_walks):
                replaced = origin_terms + walk * n_columns * width
                if origins.shape[0]:
                    self.read_terms(origins, walk, positions, replaced)
                memcpy(sums, self.biases, width * sizeof(vec))
                for c in range(n_columns):
                    add_scaled(sums, sums, 1, replaced + c * width, width)
                memcpy(origin_sums + walk * width, sums, width * sizeof(vec))
                self.finish(sums, scratch, origin_outputs + walk * self.n_outputs)
            for r in range(table.shape[0]):
                self.read_terms(table, r, positions, terms)
                for walk in range(n_walks):
                    replaced, outputs = origin_terms + walk * n_columns * width, &out[r, walk * (n_columns + 1), 0]
                    memcpy(sums, origin_sums + walk * width, width * sizeof(vec))
                    memcpy(outputs, origin_outputs + walk * self.n_outputs, self.n_outputs * sizeof(double))
                    for step in range(n_columns):
                        c = columns[walk * n_columns + step]
                        for v in range(width):
                            sums[(step + 1) * width + v] = (
                                sums[step * width + v] + (terms[c * width + v] - replaced[c * width + v])
                            )
                    for step in range(1, n_columns + 1):
                        self.finish(sums + step * width, scratch, outputs + step * self.n_outputs)

    def swaps(
        self, const double[:, ::1] table not None, const int32_t[::1] columns not None,
        const double[:, ::1] others not None, double[:, :, ::1] out not None,
    ):
        """Version 0 is the row. Version k + 1 has `others[row, k]` in the column `columns[k]`."""
        cdef Py_ssize_t width = self.width, n_swaps = columns.shape[0], r, c, k, v, n_rows
        self.check(table, columns, n_swaps + 1, out)
        require_shape("others", others.shape, table.shape[0], n_swaps)
        cdef Arena arena = Arena()
        cdef Position* positions = <Position*>arena.take((self.n_columns + n_swaps) * ROWS, sizeof(Position))
        cdef Position* swapped = positions + self.n_columns * ROWS
        cdef vec* terms = arena.vectors(self.n_columns * width)
        cdef vec* sums = arena.vectors(width)
        cdef vec* changed = arena.vectors(width)
        cdef vec* scratch = arena.vectors(2 * self.widest)
        cdef const vec* replaced
        with nogil:
            for r in range(table.shape[0]):
                if r % ROWS == 0:
                    n_rows = min(table.shape[0] - r, <Py_ssize_t>ROWS)
                    self.locate_rows(&table[r, 0], n_rows, positions)
                    for k in range(n_swaps):
                        self.locate(columns[k], &others[r, k], n_swaps, n_rows, swapped + k * ROWS)
                memcpy(sums, self.biases, width * sizeof(vec))
                for c in range(self.n_columns):
                    read_term(positions[c * ROWS + r % ROWS], width, terms + c * width)
                    add_scaled(sums, sums, 1, terms + c * width, width)
                self.finish(sums, scratch, &out[r, 0, 0])
                for k in range(n_swaps):
                    replaced = terms + columns[k] * width
                    read_term(swapped[k * ROWS + r % ROWS], width, changed)
                    for v in range(width):
                        changed[v] = sums[v] + (changed[v] - replaced[v])
                    self.finish(changed, scratch, &out[r, k + 1, 0])
