# The diagonal of the Hessian that Optimal Brain Damage needs, after LeCun, Denker and Solla (1990).

def curvatures(Network network not None, Sample sample not None, weights, float[::1] out not None):
    """Write to `out` (n_weights,) the second derivative by each weight of the sample's mean loss.

    The loss is cross-entropy, or half the squared error of a quantity. Cross terms between units and the
    activation's own second derivative are left out, so no value is negative.
    """
    cdef const float[::1] given = weights
    cdef const float[::1] squares = np.square(weights)
    cdef Arena arena = Arena()
    cdef vec* lanes = arena.vectors(network.n_weights)
    cdef vec* inputs = arena.vectors(network.n_inputs * TILE)
    cdef Py_ssize_t tile, i
    require(network.inputs is None and sample.inputs is None, "curvatures need standard inputs")
    require_size("the network's inputs", network.n_inputs, sample.n_inputs)
    require_size("weights", given.shape[0], network.n_weights)
    require_size("out", out.shape[0], network.n_weights)
    with nogil:
        for tile in range(sample.n_tiles()):
            poll(&sample.stop[0])
            memcpy(inputs, sample.tile_inputs(tile), network.n_inputs * TILE * sizeof(vec))
            network.forward(&given[0], 1, inputs, sample.n_vectors(tile))
            output_curvatures(network.last, sample.n_classes, sample.weights + tile * TILE, sample.n_vectors(tile))
            pass_curvatures_back(network, &squares[0], inputs, lanes, sample.n_vectors(tile))
        for i in range(network.n_weights):
            out[i] = lane_sum(lanes[i])


cdef void output_curvatures(Layer* last, Py_ssize_t n_classes, const vec* weights, int n_vectors) noexcept nogil:
    """Set the last layer's deltas to each row's weight times p (1 - p), or times 1 without classes."""
    cdef vec* deltas = last.deltas
    cdef Py_ssize_t k, v
    for v in range(n_vectors):
        if n_classes == 0:
            for k in range(last.n_units):
                deltas[k * TILE + v] = weights[v]
        elif n_classes == 2:
            deltas[v] = weights[v] * vec_logistic(last.values[v]) * vec_logistic(-last.values[v])
        else:
            softmax(last.values + v, last.n_units, deltas + v)
            for k in range(last.n_units):
                deltas[k * TILE + v] = weights[v] * deltas[k * TILE + v] * (splat(1) - deltas[k * TILE + v])


cdef void pass_curvatures_back(
    Network network, const float* squares, vec* inputs, vec* lanes, int n_vectors
) noexcept nogil:
    """`Network.backward` with every factor squared. It spoils `inputs` and the layers' values."""
    cdef Layer* layer = network.last
    cdef Layer* below
    cdef Matrix transpose
    cdef int _twice
    while layer != network.layers:
        below = layer - 1
        transpose = Matrix(squares + layer.start, NULL, below.n_units, layer.n_units, 1, below.n_units + 1)
        multiply(&transpose, 1, layer.deltas, below.deltas, n_vectors)
        for _twice in range(2):
            apply_slopes(network.activation, below.values, below.deltas, below.n_units, n_vectors)
        square_units(below.values, below.n_units, n_vectors)
        accumulate(layer.deltas, layer.n_units, below.values, below.n_units, lanes + layer.start, n_vectors)
        layer = below
    square_units(inputs, layer.n_inputs, n_vectors)
    accumulate(layer.deltas, layer.n_units, inputs, layer.n_inputs, lanes, n_vectors)


cdef void square_units(vec* values, Py_ssize_t n_units, int n_vectors) noexcept nogil:
    cdef Py_ssize_t u, v
    for u in range(n_units):
        for v in range(u * TILE, u * TILE + n_vectors):
            values[v] = values[v] * values[v]
