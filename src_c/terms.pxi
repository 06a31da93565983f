# The kernels of explanations: one fit on many altered versions of each row, which share most of their work.
#
# A network's first layer is a sum of one term for each column, so a version costs only the later layers.
# Rows never meet, so a row's bits do not depend on the others. `fastboot._backend.terms` has the arrays.

cimport cython
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

include "simd/vector.pxi"
include "support/memory.pxi"
include "support/checks.pxi"
include "support/bisection.pxi"
include "explanation/network_terms.pxi"
include "trees/trees.pxi"
include "trees/block.pxi"
include "explanation/tree_swaps.pxi"
include "explanation/tree_terms.pxi"
