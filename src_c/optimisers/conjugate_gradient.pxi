cdef class ConjugateGradient(LineSearchTrainer):
    """Polak and Ribiere's directions, with beta clipped to [0, 10], after Masters (1995)."""

    def __cinit__(self, problem, max_iter, tol, must_fit, max_restarts):
        # Directions stay conjugate only if each search ends near the line's minimum.
        self.flatness = 0.3

    cdef vec turn(self, vec chosen, vec steps, vec start_slopes, vec end_slopes) noexcept nogil:
        cdef const vec* gradient = self.gradient
        cdef const vec* old = self.old_gradient
        cdef vec* direction = self.direction
        cdef vec norm = splat(0), overlap = splat(0), old_norm = splat(0), ratio, beta
        cdef Py_ssize_t n = self.n_vectors, v
        for v in range(n):
            norm = norm + gradient[v] * gradient[v]
            overlap = overlap + gradient[v] * old[v]
            old_norm = old_norm + old[v] * old[v]
        norm = self.problem.by_network(norm)
        ratio = (norm - self.problem.by_network(overlap)) / self.problem.by_network(old_norm)
        beta = where(ratio, at_most(ratio, splat(10)), splat(0))
        for v in range(n):
            direction[v] = where(chosen, beta * direction[v] - gradient[v], direction[v])
        # Expect the same first-order gain as the last step made.
        return steps * at_most(start_slopes / (beta * end_slopes - norm), splat(10))
