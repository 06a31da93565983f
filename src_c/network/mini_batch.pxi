# The forward and backward passes of one network on a mini-batch, with units across the lanes.
#
# A layer's weights are a row of vectors for each input, and then a row of biases. Its values and deltas are such a
# row for each row of the batch. Nothing is summed across lanes, so a step on few rows ends with no reductions.

cdef enum:
    # The rows, and the vectors of each, whose sums are kept in registers together.
    BLOCK_ROWS = 6
    SPAN = WIDE_UNITS // 2

cdef struct BatchLayer:
    Py_ssize_t n_inputs, n_units
    Py_ssize_t width  # the vectors in a row
    Py_ssize_t start, biases  # of its weights, in vectors
    vec* values
    vec* slopes  # of the values by the net inputs
    vec* deltas


cdef inline unrolled product_block(
    const Matrix* left, Py_ssize_t first, const int n_rows, const vec* right, Py_ssize_t width, const int span,
    const vec* biases, vec* out,
) noexcept nogil:
    cdef vec sums[BLOCK_ROWS][SPAN]
    cdef vec row[SPAN]
    cdef vec factor
    cdef Py_ssize_t row_step = left.unit_step, inner_step = left.input_step, r, v, _inner
    cdef const float* column = left.values + first * row_step
    for r in range(n_rows):
        for v in range(span):
            sums[r][v] = biases[v] if biases else splat(0)
    for _inner in range(left.n_inputs):
        for v in range(span):
            row[v] = in_register(right[v])
        for r in range(n_rows):
            factor = splat(column[r * row_step])
            for v in range(span):
                sums[r][v] = sums[r][v] + factor * row[v]
        column += inner_step
        right += width
    for r in range(n_rows):
        for v in range(span):
            out[(first + r) * width + v] = sums[r][v]


cdef inline unrolled product_span(
    const Matrix* left, const vec* right, Py_ssize_t width, const int span, const vec* biases, vec* out
) noexcept nogil:
    cdef Py_ssize_t row = 0
    while left.n_units - row >= BLOCK_ROWS:
        product_block(left, row, BLOCK_ROWS, right, width, span, biases, out)
        row += BLOCK_ROWS
    while left.n_units - row >= 2:
        product_block(left, row, 2, right, width, span, biases, out)
        row += 2
    if row < left.n_units:
        product_block(left, row, 1, right, width, span, biases, out)


cdef void product(const Matrix* left, const vec* right, Py_ssize_t width, const vec* biases, vec* out) noexcept nogil:
    """out = left @ right, plus a row of `biases` unless that is NULL. Rows are `width` vectors."""
    cdef Py_ssize_t v = 0
    while width - v >= SPAN:
        product_span(left, right + v, width, SPAN, biases + v if biases else NULL, out + v)
        v += SPAN
    while width - v >= 2:
        product_span(left, right + v, width, 2, biases + v if biases else NULL, out + v)
        v += 2
    if v < width:
        product_span(left, right + v, width, 1, biases + v if biases else NULL, out + v)


cdef inline unrolled activate_row(
    const Activation activation, const float* kept, vec* values, vec* slopes, Py_ssize_t width
) noexcept nogil:
    cdef vec value, factor = splat(1)
    cdef Py_ssize_t v
    for v in range(width):
        value = activated(activation, values[v])
        if kept:
            memcpy(&factor, kept + v * LANES, sizeof(vec))
        values[v], slopes[v] = factor * value, factor * slope_at(activation, value)


cdef enum:
    DROPOUT_CYCLE = 1024


@cython.final
cdef class BatchNetwork:
    """The buffers to run `network` on batches of at most `capacity` rows, which the caller writes to `cells`."""

    cdef Arena arena
    cdef Network network
    cdef Lookups lookups  # None if every input is dense
    cdef BatchLayer* layers
    cdef BatchLayer* last
    cdef Py_ssize_t n_vectors, n_dense, n_cells, n_rows
    cdef float* cells
    cdef vec* transposed  # one layer's weights
    # Dropout. A row's factors are a stretch of this cycle from a random place: one draw, and not one a unit.
    cdef float* cycle
    cdef bint drops

    def __cinit__(self, Network network not None, Py_ssize_t capacity):
        cdef BatchLayer* layer
        cdef Py_ssize_t widest = 0, largest = 0
        cdef int depth
        self.arena, self.network = Arena(), network
        self.n_dense, self.n_cells = network.layers[0].n_dense, network.n_cells
        if network.lookups is not None:
            self.lookups = Lookups(network.lookups.inputs, network.layers[0].n_units, capacity)
        self.layers = <BatchLayer*>self.arena.take(network.n_layers, sizeof(BatchLayer))
        for depth in range(network.n_layers):
            layer = self.last = self.layers + depth
            layer.n_inputs, layer.n_units = network.layers[depth].n_inputs, network.layers[depth].n_units
            layer.width, layer.start = ceil_div(layer.n_units, LANES), self.n_vectors
            layer.biases = layer.start + layer.n_inputs * layer.width
            self.n_vectors = layer.biases + layer.width
            layer.values = self.arena.vectors(capacity * layer.width)
            layer.slopes = self.arena.vectors(capacity * layer.width)
            layer.deltas = self.arena.vectors(capacity * layer.width)
            widest = max(widest, layer.width)
            largest = max(largest, layer.n_units * self.layers[depth - 1].width if depth else 0)
        # With a vector to spare, for `Lookups.locate`.
        self.cells = <float*>self.arena.take(capacity * self.n_cells + LANES, sizeof(float))
        self.transposed = self.arena.vectors(largest)
        self.cycle = <float*>self.arena.take(DROPOUT_CYCLE + widest * LANES, sizeof(float))

    cdef void unpack(self, const float* weights, vec* out) noexcept nogil:
        """From the order of network.pxi to this one."""
        cdef BatchLayer* layer
        cdef int depth
        for depth in range(self.network.n_layers):
            layer = self.layers + depth
            transpose(
                weights + self.network.layers[depth].start, layer.n_inputs + 1, layer.n_units, layer.n_inputs + 1,
                <float*>(out + layer.start), layer.width * LANES,
            )

    cdef void pack(self, const vec* weights, float* out) noexcept nogil:
        cdef BatchLayer* layer
        cdef int depth
        for depth in range(self.network.n_layers):
            layer = self.layers + depth
            transpose(
                <const float*>(weights + layer.start), layer.width * LANES, layer.n_inputs + 1, layer.n_units,
                out + self.network.layers[depth].start, layer.n_inputs + 1,
            )

    cdef void set_dropout(self, double dropout, Stream* stream) noexcept nogil:
        cdef int32_t places[DROPOUT_CYCLE]
        cdef Py_ssize_t n_dropped = min(<Py_ssize_t>(dropout * DROPOUT_CYCLE + 0.5), DROPOUT_CYCLE - 1), i
        cdef int depth
        self.drops = n_dropped > 0
        for i in range(DROPOUT_CYCLE):
            places[i], self.cycle[i] = <int32_t>i, <float>DROPOUT_CYCLE / (DROPOUT_CYCLE - n_dropped)
        shuffle_front(stream, places, DROPOUT_CYCLE, n_dropped)
        for i in range(n_dropped):
            self.cycle[places[i]] = 0
        for depth in range(self.network.n_layers):
            for i in range(self.layers[depth].width * LANES):
                self.cycle[DROPOUT_CYCLE + i] = self.cycle[i]

    cdef inline Matrix entering(self, const BatchLayer* layer) noexcept nogil:
        """A layer's dense inputs, with a unit for each row of the batch."""
        if layer == self.layers:
            return Matrix(self.cells, NULL, self.n_rows, self.n_dense, self.n_cells, 1)
        return Matrix(<float*>(layer - 1).values, NULL, self.n_rows, layer.n_inputs, (layer - 1).width * LANES, 1)

    cdef inline Matrix looked_up(self) noexcept nogil:
        return Matrix(self.cells + self.n_dense, NULL, self.n_rows, self.n_cells - self.n_dense, self.n_cells, 1)

    cdef void forward(self, const vec* weights, const vec* dense, Stream* stream) noexcept nogil:
        """Leave the outputs in `last.values`. The first layer uses `dense` and the lookups' tables."""
        cdef BatchLayer* layer = self.layers
        cdef Matrix left = self.entering(layer)
        product(&left, dense, layer.width, weights + layer.biases, layer.values)
        if self.lookups is not None:
            left = self.looked_up()
            self.lookups.add(&left, layer.values)
        while layer != self.last:
            self.activate(layer, stream)
            layer += 1
            if self.is_lone_output(layer):
                self.forward_to_one_unit(layer, weights)
            else:
                left = self.entering(layer)
                product(&left, weights + layer.start, layer.width, weights + layer.biases, layer.values)

    cdef inline bint is_lone_output(self, const BatchLayer* layer) noexcept nogil:
        """One unit would use one lane of each vector, so its sums are made across the units below."""
        return layer == self.last and layer != self.layers and layer.n_units == 1

    cdef void forward_to_one_unit(self, BatchLayer* layer, const vec* weights) noexcept nogil:
        cdef Py_ssize_t width = (layer - 1).width, r
        cdef const vec* values = (layer - 1).values
        cdef float bias = in_lane(weights + layer.biases, 0)
        self.turn_weights(layer, weights + layer.start)
        for r in range(self.n_rows):
            (<float*>(layer.values + r))[0] = bias + lane_sum(lane_dots(values + r * width, self.transposed, width))

    cdef void activate(self, BatchLayer* layer, Stream* stream) noexcept nogil:
        cdef const float* kept
        cdef Py_ssize_t r, at
        for r in range(self.n_rows):
            kept, at = self.cycle + next_word(stream) % DROPOUT_CYCLE if self.drops else NULL, r * layer.width
            if self.network.activation == RELU:
                activate_row(RELU, kept, layer.values + at, layer.slopes + at, layer.width)
            else:
                activate_row(self.network.activation, kept, layer.values + at, layer.slopes + at, layer.width)

    cdef void backward(self, const vec* weights, vec* gradient) noexcept nogil:
        """With `last.deltas` set, write the gradient. That of the lookups waits for their `spread`."""
        cdef BatchLayer* layer = self.last
        cdef Matrix left
        cdef float one = 1
        while True:
            if self.is_lone_output(layer):
                left = Matrix(<float*>layer.deltas, NULL, 1, self.n_rows, 0, LANES)
                product(&left, (layer - 1).values, (layer - 1).width, NULL, self.transposed)
                transpose(<float*>self.transposed, 0, 1, layer.n_inputs, <float*>(gradient + layer.start), LANES)
            else:
                left = self.entering(layer)
                left = Matrix(left.values, NULL, left.n_inputs, self.n_rows, 1, left.unit_step)
                product(&left, layer.deltas, layer.width, NULL, gradient + layer.start)
            left = Matrix(&one, NULL, 1, self.n_rows, 0, 0)
            product(&left, layer.deltas, layer.width, NULL, gradient + layer.biases)
            if layer == self.layers:
                break
            self.step_back(layer, weights + layer.start)
            layer -= 1

    cdef inline void turn_weights(self, const BatchLayer* layer, const vec* weights) noexcept nogil:
        cdef Py_ssize_t width = (layer - 1).width, unit
        for unit in range(layer.n_units):
            self.transposed[(unit + 1) * width - 1] = splat(0)  # the padding
        transpose(
            <const float*>weights, layer.width * LANES, layer.n_inputs, layer.n_units,
            <float*>self.transposed, width * LANES,
        )

    cdef void step_back(self, BatchLayer* layer, const vec* weights) noexcept nogil:
        """Set the deltas of the layer below."""
        cdef BatchLayer* below = layer - 1
        cdef Matrix left = Matrix(<float*>layer.deltas, NULL, self.n_rows, layer.n_units, layer.width * LANES, 1)
        cdef vec* deltas = below.deltas
        cdef const vec* slopes = below.slopes
        cdef Py_ssize_t v
        self.turn_weights(layer, weights)
        product(&left, self.transposed, below.width, NULL, deltas)
        for v in range(self.n_rows * below.width):
            deltas[v] = deltas[v] * slopes[v]
