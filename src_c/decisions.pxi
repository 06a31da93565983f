# The decision rule, from a network's outputs to a class.

def decide(
    const float[:, :, ::1] outputs not None,
    const double[:, ::1] shifts not None,
    const double[:, ::1] costs,
    int32_t[:, ::1] out not None,
):
    """Write to `out` (n_networks, n_rows) the class decided for `outputs` (n_networks, n_rows, n_outputs).

    `shifts` (n_networks, n_outputs) is added first. A single output then gives class 1 if it is positive.
    Several give the largest or, with `costs`, the class of least conditional risk (Dupret & Koda 2000,
    Eq 9). An output that is NaN gives -1.
    """
    cdef Py_ssize_t n_outputs = outputs.shape[2], b, row
    cdef const double* matrix = rule_costs(shifts, costs, outputs.shape[0], n_outputs)
    cdef Arena arena = Arena()
    cdef vec* scratch = arena.vectors(ceil_div(n_outputs, LANES))
    require_size("out", out.shape[0], outputs.shape[0])
    require_size("out", out.shape[1], outputs.shape[1])
    with nogil:
        for b in range(outputs.shape[0]):
            for row in range(outputs.shape[1]):
                out[b, row] = <int32_t>decision(&outputs[b, row, 0], n_outputs, &shifts[b, 0], matrix, scratch)


cdef const double* rule_costs(
    const double[:, ::1] shifts, const double[:, ::1] costs, Py_ssize_t n_networks, Py_ssize_t n_outputs
) except? NULL:
    """Check a rule's shapes, and return its costs or NULL."""
    require(n_outputs > 0, "there are no outputs")
    require_size("shifts", shifts.shape[0], n_networks)
    require_size("shifts", shifts.shape[1], n_outputs)
    if costs is None:
        return NULL
    require_size("costs", costs.shape[0], n_outputs)
    require_size("costs", costs.shape[1], n_outputs)
    return &costs[0, 0]


cdef inline Py_ssize_t decision(
    const float* outputs, Py_ssize_t n_outputs, const double* shifts, const double* costs, vec* scratch
) noexcept nogil:
    cdef Py_ssize_t k, best = 0
    for k in range(n_outputs):
        if not isfinite(outputs[k]):
            return -1
        if outputs[k] + shifts[k] > outputs[best] + shifts[best]:
            best = k
    if n_outputs == 1:
        return outputs[0] + shifts[0] > 0
    if costs == NULL:
        return best
    for k in range(n_outputs):
        (<float*>scratch)[k] = <float>(outputs[k] + shifts[k] - (outputs[best] + shifts[best]))
    for k in range(ceil_div(n_outputs, LANES)):
        scratch[k] = vec_exp(at_most(scratch[k], splat(0)))
    return least_risk(<float*>scratch, n_outputs, costs)


cdef Py_ssize_t least_risk(const float* odds, Py_ssize_t n_classes, const double* costs) noexcept nogil:
    cdef Py_ssize_t true, decided, best = 0
    cdef double risk, least = INFINITY
    for decided in range(n_classes):
        risk = 0
        for true in range(n_classes):
            risk += odds[true] * costs[true * n_classes + decided]
        if risk < least:
            best, least = decided, risk
    return best
