# The kernels. Each variant is this one source, compiled with the flags of its instruction set.
#
# Every `def` checks each shape and index that could corrupt memory, then releases the GIL.
# A `cdef` function trusts its caller. One marked `except -1` takes the GIL back only to raise.

cimport cython
from libc.math cimport INFINITY, NAN, fabs, isfinite, sqrt, tanh
from libc.stdint cimport INT32_MAX, UINT32_MAX, int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy, memset

import numpy as np

include "vector.pxi"
include "support.pxi"
include "random.pxi"
include "draws.pxi"
include "layers.pxi"
include "activations.pxi"
include "inputs.pxi"
include "lookups.pxi"
include "network.pxi"
include "packing.pxi"
include "sample.pxi"
include "interleaving.pxi"
include "objectives.pxi"
include "problem.pxi"
include "row_losses.pxi"
include "smooth_function.pxi"
include "soft_confusion.pxi"
include "smooth_ranking.pxi"
include "population.pxi"
include "trainer.pxi"
include "batch.pxi"
include "sweep.pxi"
include "backprop.pxi"
include "mini_batch.pxi"
include "adamw.pxi"
include "line_search.pxi"
include "conjugate_gradient.pxi"
include "lbfgs.pxi"
include "normals.pxi"
include "noise.pxi"
include "saliency.pxi"
include "scoring.pxi"
include "row_scoring.pxi"
include "probes.pxi"
