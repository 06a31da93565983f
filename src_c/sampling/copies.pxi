# Finding duplicate rows, which a sample packs as one.

cdef enum:
    # A long table's hash slots are fetched so many rows before they are needed.
    SLOTS_AHEAD = 16


def find_copies(const double[:, ::1] inputs not None, const double[::1] targets not None, int32_t[::1] out not None):
    """Write to `out` (n_rows,) the first row that has each row's inputs and target."""
    cdef Py_ssize_t n_rows = inputs.shape[0], width = inputs.shape[1] * sizeof(double), row, i, slot
    require_size("targets", targets.shape[0], n_rows)
    require_size("out", out.shape[0], n_rows)
    require(n_rows < 1 << 30 and width > 0, "the table is empty or too long")
    cdef Arena arena = Arena()
    cdef Py_ssize_t n_slots = 2 * n_rows + 1
    cdef int32_t* seen = arena.integers(n_slots)  # a hash table of row + 1
    cdef uint32_t* digests = <uint32_t*>arena.integers(n_rows + SLOTS_AHEAD)
    cdef uint64_t digest, word
    cdef int32_t other
    with nogil:
        for row in range(n_rows):
            memcpy(&digest, &targets[row], sizeof(digest))
            for i in range(inputs.shape[1]):
                memcpy(&word, &inputs[row, i], sizeof(word))
                digest = ((digest ^ (digest >> 29)) + (word ^ (word >> 32))) * 0x9E3779B97F4A7C15ULL
            digests[row] = digest >> 32
        for row in range(n_rows):
            prefetch(seen + (<uint64_t>digests[row + SLOTS_AHEAD] * n_slots >> 32))
            slot = <uint64_t>digests[row] * n_slots >> 32
            while seen[slot]:
                other = seen[slot] - 1
                if (
                    digests[other] == digests[row] and targets[other] == targets[row]
                    and memcmp(&inputs[other, 0], &inputs[row, 0], width) == 0
                ):
                    break
                slot = (slot + 1) % n_slots
            if not seen[slot]:
                seen[slot] = <int32_t>row + 1
            out[row] = seen[slot] - 1
