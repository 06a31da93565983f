# Checks of arguments, and the stop flag.

from concurrent.futures import CancelledError

cdef extern from * nogil:
    """
    static inline int read_flag(const uint8_t *flag) { return *(const volatile uint8_t *)flag; }
    """
    bint read_flag(const uint8_t* flag)


cdef int require(bint condition, str message) except -1:
    if not condition:
        raise ValueError(message)
    return 0


cdef int require_size(str name, Py_ssize_t size, Py_ssize_t expected) except -1:
    if size != expected:
        raise ValueError(f"{name} has length {size} on an axis that must have {expected}")
    return 0


cdef int require_shape(str name, const Py_ssize_t* shape, Py_ssize_t n_rows, Py_ssize_t n_columns) except -1:
    return require_size(name, shape[0], n_rows) or require_size(name, shape[1], n_columns)


cdef int require_rows(str name, Py_ssize_t n_rows, Py_ssize_t n_networks) except -1:
    """A row for each network, or one for all."""
    return 0 if n_rows == 1 else require_size(name, n_rows, n_networks)


cdef int require_indices(str name, const int32_t[::1] indices, Py_ssize_t limit) except -1:
    cdef Py_ssize_t i
    for i in range(indices.shape[0]):
        if not 0 <= indices[i] < limit:
            raise ValueError(f"{name} holds {indices[i]}, which is not in [0, {limit})")
    return 0


cdef int cancel() except -1 with gil:
    raise CancelledError


cdef inline int poll(const uint8_t* stop) except -1 nogil:
    """Give up if another thread has set the flag. No half-finished result is ever returned."""
    return cancel() if read_flag(stop) else 0
