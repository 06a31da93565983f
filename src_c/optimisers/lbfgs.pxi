cdef enum:
    HISTORY = 10


cdef class LBFGS(LineSearchTrainer):
    """Limited-memory BFGS, by the two-loop recursion (Nocedal and Wright, algorithm 7.4).

    The history is a ring. Networks in the lanes share its turning, so theirs turns at every pass, and a network that
    has learnt nothing from a pass leaves a gap.
    """

    # The latest changes of the weights and of the gradient.
    cdef vec* moves
    cdef vec* changes
    cdef vec* inverse_curvatures  # 0 in a gap
    cdef vec* initial_scale
    cdef int newest

    def __cinit__(self, problem, max_iter, tol, must_fit, max_restarts):
        self.flatness = 0.9
        self.moves = self.arena.vectors(HISTORY * self.n_vectors)
        self.changes = self.arena.vectors(HISTORY * self.n_vectors)
        self.inverse_curvatures, self.initial_scale = self.arena.vectors(HISTORY), self.arena.vectors(1)

    cdef void forget(self, vec chosen) noexcept nogil:
        cdef int slot
        for slot in range(HISTORY):
            self.inverse_curvatures[slot] = where(chosen, splat(0), self.inverse_curvatures[slot])

    cdef vec turn(self, vec chosen, vec steps, vec start_slopes, vec end_slopes) noexcept nogil:
        cdef vec shares[HISTORY]
        cdef vec used[HISTORY]
        cdef int slots[HISTORY]
        cdef vec undone, has_history = splat(0)
        cdef vec* direction = self.direction
        cdef Py_ssize_t n = self.n_vectors
        cdef int n_slots = 0, age, slot
        # Without positive curvature the update would not give a descent direction.
        self.remember(if_greater(end_slopes, start_slopes, chosen, splat(0)), steps, end_slopes - start_slopes)
        for age in range(HISTORY):
            slot = (self.newest + HISTORY - age) % HISTORY
            used[slot], slots[n_slots] = where(self.inverse_curvatures[slot], chosen, splat(0)), slot
            has_history = at_least(has_history, used[slot])
            n_slots += lane_sum(used[slot]) > 0

        set_scaled_where(chosen, direction, splat(-1), self.gradient, n)
        for age in range(n_slots):
            slot = slots[age]
            shares[slot] = self.problem.dots(self.moves + slot * n, direction) * self.inverse_curvatures[slot]
            add_scaled_where(used[slot], direction, direction, -shares[slot], self.changes + slot * n, n)
        set_scaled_where(chosen, direction, self.initial_scale[0], direction, n)
        for age in reversed(range(n_slots)):
            slot = slots[age]
            undone = self.problem.dots(self.changes + slot * n, direction) * self.inverse_curvatures[slot]
            add_scaled_where(used[slot], direction, direction, shares[slot] - undone, self.moves + slot * n, n)
        return has_history

    cdef void remember(self, vec chosen, vec steps, vec rises) noexcept nogil:
        """`rises` are those of the slopes over the `steps`."""
        cdef Py_ssize_t n = self.n_vectors, v
        if self.n_lanes == 1 and not in_lane(&chosen, 0):
            return
        self.newest = (self.newest + 1) % HISTORY
        cdef vec* move = self.moves + self.newest * n
        cdef vec* change = self.changes + self.newest * n
        for v in range(n):
            move[v], change[v] = steps * self.direction[v], self.gradient[v] - self.old_gradient[v]
        self.inverse_curvatures[self.newest] = where(chosen, splat(1) / (steps * rises), splat(0))
        self.initial_scale[0] = where(chosen, steps * rises / self.problem.dots(change, change), self.initial_scale[0])
