cdef enum:
    HISTORY = 10


cdef class LBFGS(LineSearchTrainer):
    """Limited-memory BFGS, by the two-loop recursion (Nocedal and Wright, algorithm 7.4)."""

    # A ring of the latest changes of the weights and of the gradient.
    cdef vec* moves
    cdef vec* changes
    cdef double curvatures[HISTORY]
    cdef double initial_scale
    cdef int n_stored, newest

    def __cinit__(self, problem, max_iter, tol, must_fit, max_restarts):
        self.flatness = 0.9
        self.moves = self.arena.vectors(HISTORY * self.n_vectors)
        self.changes = self.arena.vectors(HISTORY * self.n_vectors)

    cdef void forget(self) noexcept nogil:
        self.n_stored = 0

    cdef double turn(self, Point start, Point end) noexcept nogil:
        cdef double shares[HISTORY]
        cdef double excess
        cdef Py_ssize_t n = self.n_vectors
        cdef int age, slot
        # Without positive curvature the update would not give a descent direction.
        if end.slope > start.slope:
            self.remember(end.step, end.step * (end.slope - start.slope))
        if self.n_stored == 0:
            return 0

        set_scaled(self.direction, -1, self.gradient, n)
        for age in range(self.n_stored):
            slot = (self.newest + HISTORY - age) % HISTORY
            shares[slot] = dot(self.moves + slot * n, self.direction, n) / self.curvatures[slot]
            add_scaled(self.direction, self.direction, <float>-shares[slot], self.changes + slot * n, n)
        set_scaled(self.direction, <float>self.initial_scale, self.direction, n)
        for age in reversed(range(self.n_stored)):
            slot = (self.newest + HISTORY - age) % HISTORY
            excess = shares[slot] - dot(self.changes + slot * n, self.direction, n) / self.curvatures[slot]
            add_scaled(self.direction, self.direction, <float>excess, self.moves + slot * n, n)
        return 1

    cdef void remember(self, double step, double curvature) noexcept nogil:
        cdef Py_ssize_t n = self.n_vectors
        self.newest = (self.newest + 1) % HISTORY
        self.n_stored = min(self.n_stored + 1, <int>HISTORY)
        cdef vec* change = self.changes + self.newest * n
        set_scaled(self.moves + self.newest * n, <float>step, self.direction, n)
        add_scaled(change, self.gradient, -1, self.old_gradient, n)
        self.curvatures[self.newest] = curvature
        self.initial_scale = curvature / dot(change, change, n)
