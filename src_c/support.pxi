# Memory, argument checks and the stop flag.

from concurrent.futures import CancelledError

cdef extern from * nogil:
    """
    static inline int read_flag(const uint8_t *flag) { return *(const volatile uint8_t *)flag; }
    """
    bint read_flag(const uint8_t* flag)

cdef enum:
    ALIGNMENT = 64


cdef class Arena:
    """Hands out zeroed, aligned memory, and frees all of it when its owner goes."""

    # Each block begins with a pointer to the block before it.
    cdef void* last

    cdef void* take(self, Py_ssize_t n_items, Py_ssize_t item_size) except NULL:
        cdef void** block = NULL
        if 0 <= n_items < (<Py_ssize_t>1 << 46) // item_size:
            block = <void**>calloc(n_items * item_size + ALIGNMENT, 1)
        if block == NULL:
            raise MemoryError(f"cannot allocate {n_items} items of {item_size} bytes")
        block[0] = self.last
        self.last = block
        # calloc aligns to a pointer at least, so the link and the padding take at most ALIGNMENT bytes.
        return <void*>((<size_t>(block + 1) + ALIGNMENT - 1) // ALIGNMENT * ALIGNMENT)

    cdef vec* vectors(self, Py_ssize_t n_vectors) except NULL:
        return <vec*>self.take(n_vectors, sizeof(vec))

    cdef double* doubles(self, Py_ssize_t n_items) except NULL:
        return <double*>self.take(n_items, sizeof(double))

    cdef int32_t* integers(self, Py_ssize_t n_items) except NULL:
        return <int32_t*>self.take(n_items, sizeof(int32_t))

    def __dealloc__(self):
        cdef void* block
        while self.last != NULL:
            block = self.last
            self.last = (<void**>block)[0]
            free(block)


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
