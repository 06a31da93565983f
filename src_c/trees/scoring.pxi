# Running boosted trees that are held as arrays, so that a saved model needs no other library.

from libc.stdint cimport int16_t, int32_t


cdef inline bint is_among(double value, const int16_t* levels, Py_ssize_t n_levels) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint found = False
    cdef int16_t level = <int16_t>value if 0 <= value < 32767 else -2
    for i in range(n_levels):
        found |= levels[i] == level
    return found


def add_leaves(
    const int16_t[:, :, ::1] splits not None, const double[:, ::1] thresholds not None,
    const int16_t[:, :, ::1] left_levels not None, const double[:, ::1] leaves not None,
    const double[:, ::1] table not None, const int32_t[::1] rows not None, double[:, ::1] out not None,
):
    """Add each tree's leaf to `out` (n_rows, n_outputs), for some `rows`. `TreeEnsemble` has the arrays."""
    cdef Py_ssize_t n_trees = splits.shape[0], n_splits = splits.shape[1], n_levels = left_levels.shape[2]
    cdef Py_ssize_t tree, node, side, r
    cdef double value
    cdef bint left
    if not (
        splits.shape[2] == 4 and n_splits > 0 and out.shape[0] == table.shape[0] and out.shape[1] > 0
        and thresholds.shape[0] == left_levels.shape[0] == leaves.shape[0] == n_trees
        and thresholds.shape[1] == left_levels.shape[1] == leaves.shape[1] - 1 == n_splits
    ):
        raise ValueError("the arrays of the trees do not fit together")
    for r in range(rows.shape[0]):
        if not 0 <= rows[r] < table.shape[0]:
            raise ValueError("a row is out of range")
    for tree in range(n_trees):
        for node in range(n_splits):
            for side in range(2, 4):
                # A child comes after its parent, so every walk ends.
                if not (-n_splits - 1 <= splits[tree, node, side] < 0 or node < splits[tree, node, side] < n_splits):
                    raise ValueError("a tree has a child that is out of range")
            if not 0 <= splits[tree, node, 0] < table.shape[1]:
                raise ValueError("a tree has a column that is out of range")
    with nogil:
        for tree in range(n_trees):
            for r in range(rows.shape[0]):
                node = 0
                while node >= 0:
                    value = table[rows[r], splits[tree, node, 0]]
                    if n_levels and left_levels[tree, node, 0] >= 0:
                        left = is_among(value, &left_levels[tree, node, 0], n_levels)
                    else:
                        left = value <= thresholds[tree, node] if value == value else splits[tree, node, 1] != 0
                    node = splits[tree, node, 3 - left]
                out[rows[r], tree % out.shape[1]] += leaves[tree, ~node]
