# The user's own loss.

cdef class Callback(Objective):
    """An objective written in Python, on the sample's packed rows.

    `function(outputs)` takes float32 (n_rows, n_outputs), and returns the loss and its derivatives in
    the same form.
    """

    cdef object function

    def __cinit__(self, Sample sample not None, function):
        self.function = function
        self.needs_all_rows = True

    cdef double whole(self, const vec* outputs, vec* deltas) except? -1 nogil:
        with gil:
            return self.call(outputs, deltas)

    cdef double call(self, const vec* outputs, vec* deltas) except? -1:
        cdef Py_ssize_t n_rows = self.sample.n_rows, r, k
        array = np.empty((n_rows, self.n_outputs), dtype=np.float32)
        cdef float[:, ::1] given = array
        for r in range(n_rows):
            for k in range(self.n_outputs):
                given[r, k] = cell(outputs, self.n_outputs, r, k)[0]
        loss, gradient = self.function(array)
        cdef const float[:, ::1] returned = np.ascontiguousarray(gradient, dtype=np.float32)
        require_size("the objective's gradient", returned.shape[0], n_rows)
        require_size("the objective's gradient", returned.shape[1], self.n_outputs)
        for r in range(n_rows):
            for k in range(self.n_outputs):
                cell(deltas, self.n_outputs, r, k)[0] = returned[r, k]
        return loss
