# The forward and backward passes of one network, a tile at a time.
#
# Weights are one float32 array: layer by layer, unit by unit, each unit's bias after its weights.
# The passes also run a network in each lane. `n_lanes` is then LANES and not 1, and each weight is a vector.

cdef enum:
    MAX_WEIGHTS = 1 << 28
    CACHE_LINE = 64

cdef struct Layer:
    Py_ssize_t n_inputs, n_units
    Py_ssize_t n_dense  # the inputs that are not looked up
    Py_ssize_t start  # of its weights
    vec* values  # a tile of its units' outputs; the last layer's have no activation
    vec* deltas  # a tile of the loss's derivatives by its units' net inputs


cdef inline vec step_down(
    const Activation activation, vec delta, vec weight, const vec* value, vec* out
) noexcept nogil:
    """Write the delta of a unit below, and return the gradient of its weight."""
    cdef vec share = delta * value[0]
    # The slope of tanh is 1 - value^2, so that product serves twice.
    out[0] = weight * (delta - share * value[0] if activation == TANH else delta * slope_at(activation, value[0]))
    return share


cdef inline unrolled back_from_one_unit(
    const Activation activation, const vec* deltas, const float* weights, int n_lanes, vec* gradient,
    Layer* below, int n_vectors,
) noexcept nogil:
    """A layer of one unit, as the last mostly is: its gradient and the deltas below, in one sweep."""
    cdef vec weight, even, odd
    cdef const vec* values = below.values
    cdef vec* out = below.deltas
    cdef Py_ssize_t n_units = below.n_units, u, v
    for u in range(n_units):
        weight, even, odd, v = weight_at(weights, u, n_lanes > 1), gradient[u], splat(0), 0
        while v + 1 < n_vectors:
            even = even + step_down(activation, deltas[v], weight, values + v, out + v)
            odd = odd + step_down(activation, deltas[v + 1], weight, values + v + 1, out + v + 1)
            v += 2
        if v < n_vectors:
            even = even + step_down(activation, deltas[v], weight, values + v, out + v)
        gradient[u] = even + odd
        values += TILE
        out += TILE
    accumulate_units(deltas, 1, NULL, 0, gradient + n_units, 1, n_vectors)


cdef class Network:
    """The shape of a network, and one thread's buffers to run it. `sizes` goes from inputs to outputs.

    `inputs` is None for standard ones. With any others, call `load` whenever the weights have changed.
    `in_order` takes slower steps forward, whose rounding cannot break a monotone effect even by a last bit.
    """

    cdef Arena arena
    cdef Activation activation
    cdef Inputs inputs
    cdef TileLookups lookups  # None if every input is dense
    cdef Layer* layers
    cdef Layer* last
    cdef int n_layers
    cdef bint in_order
    cdef readonly Py_ssize_t n_inputs, n_outputs, n_weights
    cdef Py_ssize_t n_cells  # of a packed row
    cdef Py_ssize_t n_vectors  # that hold the weights
    # What is left to fetch of the next tile, in bytes, and how much to fetch before each stage of a pass.
    cdef const char* ahead
    cdef Py_ssize_t n_ahead, portion

    def __cinit__(self, sizes, int activation, Inputs inputs=None, bint in_order=False):
        cdef Layer* layer
        cdef int depth
        sizes = tuple(sizes)
        require(len(sizes) >= 2, "sizes must give at least the inputs and the outputs")
        require(TANH <= activation <= RELU, "unknown activation")
        self.arena = Arena()
        self.activation, self.in_order = <Activation>activation, in_order
        self.n_layers = len(sizes) - 1
        self.layers = <Layer*>self.arena.take(self.n_layers, sizeof(Layer))
        for depth in range(self.n_layers):
            layer = self.layers + depth
            layer.n_inputs, layer.n_units, layer.start = sizes[depth], sizes[depth + 1], self.n_weights
            require(
                0 < layer.n_inputs < MAX_WEIGHTS and 0 < layer.n_units < MAX_WEIGHTS, "a size is out of range"
            )
            layer.n_dense = layer.n_inputs
            self.n_weights += (layer.n_inputs + 1) * layer.n_units
            require(self.n_weights < MAX_WEIGHTS, "too many weights")
            layer.values = self.arena.vectors(layer.n_units * TILE)
            layer.deltas = self.arena.vectors(layer.n_units * TILE)
        self.last = self.layers + self.n_layers - 1
        self.n_inputs, self.n_outputs = self.layers[0].n_inputs, self.last.n_units
        self.n_vectors = ceil_div(self.n_weights, LANES)
        self.inputs, self.n_cells = inputs, self.n_inputs
        if inputs is not None:
            require_size("the first layer", self.n_inputs, inputs.n_inputs)
            self.layers.n_dense, self.n_cells = inputs.n_dense, inputs.n_dense + inputs.n_lookups
            self.lookups = TileLookups(inputs, self.layers.n_units) if inputs.n_lookups else None

    @cython.final
    cdef inline void load(self, const float* weights, const double* center, const double* scale) noexcept nogil:
        if self.lookups is not None:
            self.lookups.load(weights, center, scale)

    @cython.final
    cdef inline void expect(self, const vec* tile) noexcept nogil:
        """Fetch a tile while the one before it is at work. All at once, the fetches would queue and hold that up."""
        self.ahead, self.n_ahead = <const char*>tile, self.n_cells * TILE * sizeof(vec)
        self.portion = ceil_div(self.n_ahead, (3 * self.n_layers - 1) * CACHE_LINE) * CACHE_LINE

    @cython.final
    cdef inline void fetch_ahead(self) noexcept nogil:
        cdef Py_ssize_t size = min(self.portion, self.n_ahead), line
        for line in range(size // CACHE_LINE):
            prefetch(self.ahead + line * CACHE_LINE)
        self.ahead, self.n_ahead = self.ahead + size, self.n_ahead - size

    @cython.final
    cdef inline void net_inputs(
        self, int depth, const float* weights, int n_lanes, const vec* inputs, int n_vectors
    ) noexcept nogil:
        """Set a layer's values to its weighted sums; `inputs` is the tile that enters the network."""
        cdef Layer* layer = self.layers + depth
        cdef const float* start = weights + layer.start * n_lanes
        cdef Matrix matrix = Matrix(
            start, start + layer.n_inputs * n_lanes, layer.n_units, layer.n_dense, layer.n_inputs + 1, 1
        )
        if depth:
            inputs = self.layers[depth - 1].values
        self.fetch_ahead()
        multiply(&matrix, n_lanes, inputs, layer.values, n_vectors)
        if depth == 0 and self.lookups is not None:
            self.lookups.forward(inputs, layer.values, n_vectors, self.in_order)

    @cython.final
    cdef void forward(self, const float* weights, int n_lanes, const vec* inputs, int n_vectors) noexcept nogil:
        """Leave the outputs in `last.values`."""
        cdef int depth
        for depth in range(self.n_layers - 1):
            self.net_inputs(depth, weights, n_lanes, inputs, n_vectors)
            self.fetch_ahead()
            if self.in_order:
                activate_in_order(self.activation, self.layers[depth].values, self.layers[depth].n_units, n_vectors)
            else:
                activate(self.activation, self.layers[depth].values, self.layers[depth].n_units, n_vectors)
        self.net_inputs(self.n_layers - 1, weights, n_lanes, inputs, n_vectors)

    @cython.final
    cdef void backward(
        self, const float* weights, int n_lanes, const vec* inputs, vec* gradient, int n_vectors
    ) noexcept nogil:
        """After `forward`, and with `last.deltas` set, add the tile's share to `gradient`."""
        cdef Layer* layer = self.last
        while layer != self.layers:
            self.fetch_ahead()
            self.step_back(layer, weights + layer.start * n_lanes, n_lanes, gradient + layer.start, n_vectors)
            layer -= 1
        self.fetch_ahead()
        self.back_to_inputs(layer.deltas, inputs, gradient, n_vectors)

    @cython.final
    cdef inline void back_to_inputs(
        self, const vec* deltas, const vec* inputs, vec* gradient, int n_vectors
    ) noexcept nogil:
        """Add the first layer's share to `gradient`. That of its lookups waits for `lookups.add_gradient`."""
        cdef Layer* first = self.layers
        accumulate_spaced(deltas, first.n_units, inputs, first.n_dense, gradient, first.n_inputs + 1, n_vectors)
        if self.lookups is not None:
            self.lookups.backward(deltas, n_vectors)

    @cython.final
    cdef inline void step_back(
        self, Layer* layer, const float* weights, int n_lanes, vec* gradient, int n_vectors
    ) noexcept nogil:
        """Add to a later layer's own `gradient`, and set the deltas of the layer below it."""
        cdef Layer* below = layer - 1
        cdef Matrix transpose = Matrix(weights, NULL, below.n_units, layer.n_units, 1, below.n_units + 1)
        if layer.n_units > 1:
            accumulate(layer.deltas, layer.n_units, below.values, below.n_units, gradient, n_vectors)
            multiply(&transpose, n_lanes, layer.deltas, below.deltas, n_vectors)
            apply_slopes(self.activation, below.values, below.deltas, below.n_units, n_vectors)
        elif self.activation == TANH:
            back_from_one_unit(TANH, layer.deltas, weights, n_lanes, gradient, below, n_vectors)
        # Each has its own loop. Around a branch, a compiler may fuse a multiply-add for paired rows and not for a last
        # one, and which row is last depends on the other lanes.
        elif self.activation == LOGISTIC:
            back_from_one_unit(LOGISTIC, layer.deltas, weights, n_lanes, gradient, below, n_vectors)
        else:
            back_from_one_unit(RELU, layer.deltas, weights, n_lanes, gradient, below, n_vectors)

    @cython.final
    cdef void randomise(self, Stream* stream, const float* mask, float* weights) noexcept nogil:
        """Uniform weights, after Glorot and Bengio (2010), counting only unmasked inputs.

        Biases are random too: with none, a tanh network is an odd function, and slow to learn an even one.
        """
        cdef Layer* layer
        cdef Py_ssize_t unit, i, start
        cdef float fan, limit
        cdef int depth
        for depth in range(self.n_layers):
            layer = self.layers + depth
            for unit in range(layer.n_units):
                start = layer.start + unit * (layer.n_inputs + 1)
                fan = layer.n_units
                for i in range(start, start + layer.n_dense):
                    fan += mask[i]
                fan += self.n_cells - layer.n_dense if depth == 0 else 0
                limit = <float>sqrt(6 / fan)
                for i in range(start, start + layer.n_inputs + 1):
                    weights[i] = mask[i] * limit * next_signed(stream)
