# Losses of one output and one numeric target, row by row.
#
# To add one, subclass `RowLoss` here, and list its Python class, which has the same name, among the `_PLAIN_LOSSES`
# of fastboot/_backend/kernels.py.

cdef class RowLoss(Objective):
    """A subclass overrides `row_loss`. Outputs and targets are on the scales that the sample's `Link` says."""

    def __cinit__(self, Sample sample not None, *settings):
        require(sample.n_classes == 0, "this objective needs a quantity")

    cdef vec row_loss(self, vec output, vec target, vec* slope) noexcept nogil:
        """Return the losses of one vector of rows, and write their derivatives by the output to `slope`."""
        return splat(NAN)

    cdef vec tile(
        self, const vec* outputs, const vec* targets, const vec* weights, vec* deltas, int n_vectors
    ) noexcept nogil:
        cdef vec loss = splat(0)
        cdef int v
        for v in range(n_vectors):
            loss = loss + weights[v] * self.row_loss(outputs[v], targets[v], deltas + v)
            deltas[v] = weights[v] * deltas[v]
        return loss


cdef class AbsoluteError(RowLoss):
    """|residual| with its corner rounded off: width * log cosh(residual / width)."""

    cdef float width

    def __cinit__(self, sample, float width):
        require(width > 0, "absolute error needs a positive width")
        self.width = width

    cdef vec row_loss(self, vec output, vec target, vec* slope) noexcept nogil:
        cdef vec residual = output - target, width = splat(self.width), log_2 = splat(0.69314718)
        cdef vec tail = vec_exp(splat(-2) * vec_abs(residual) / width)
        slope[0] = vec_tanh(residual / width)
        return vec_abs(residual) + width * (vec_log1p(tail) - log_2)
