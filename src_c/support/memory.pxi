# The memory that a kernel object owns.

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
