cdef class ConjugateGradient(LineSearchTrainer):
    """Polak and Ribiere's directions, with beta clipped to [0, 10], after Masters (1995)."""

    def __cinit__(self, problem, max_iter, tol, must_fit, max_restarts):
        # Directions stay conjugate only if each search ends near the line's minimum.
        self.flatness = 0.3

    cdef double turn(self, Point start, Point end) noexcept nogil:
        cdef Py_ssize_t n = self.n_vectors, v
        cdef double norm = dot(self.gradient, self.gradient, n)
        cdef double ratio = (
            (norm - dot(self.gradient, self.old_gradient, n)) / dot(self.old_gradient, self.old_gradient, n)
        )
        cdef float beta = <float>min(ratio, 10.0) if ratio > 0 else 0
        for v in range(n):
            self.direction[v] = beta * self.direction[v] - self.gradient[v]
        # Expect the same first-order gain as the last step made.
        return end.step * min(start.slope / (beta * end.slope - norm), 10.0)
