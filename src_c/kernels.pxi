# The kernels that train and run networks and trees. Each variant is this one source, compiled for its instruction set.
#
# Every `def` checks each shape and index that could corrupt memory, then releases the GIL.
# A `cdef` function trusts its caller. One marked `except -1` takes the GIL back only to raise.

cimport cython
from libc.math cimport INFINITY, NAN, exp, fabs, isfinite, log, sqrt, tanh
from libc.stdint cimport INT32_MAX, UINT32_MAX, int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, qsort
from libc.string cimport memcmp, memcpy, memset

import numpy as np

# A class must come after its base class, and a constant before any struct or class that it sizes.
include "simd/vector.pxi"
include "support/memory.pxi"
include "support/checks.pxi"
include "support/bisection.pxi"

include "sampling/random.pxi"
include "sampling/normals.pxi"
include "sampling/draws.pxi"
include "sampling/copies.pxi"

include "network/layers.pxi"
include "network/activations.pxi"
include "network/inputs.pxi"
include "network/lookups.pxi"
include "network/network.pxi"
include "network/mini_batch.pxi"

include "sampling/packing.pxi"
include "sampling/sample.pxi"
include "sampling/interleaving.pxi"
include "sampling/epochs.pxi"

include "losses/objective.pxi"
include "losses/usual_losses.pxi"
include "losses/row_losses.pxi"
include "losses/deviance.pxi"
include "losses/hazard.pxi"
include "losses/probability_losses.pxi"
include "losses/callback.pxi"
include "losses/smooth_function.pxi"
include "losses/soft_confusion.pxi"
include "losses/smooth_ranking.pxi"

include "optimisers/problem.pxi"
include "optimisers/population.pxi"
include "optimisers/trainer.pxi"
include "optimisers/train.pxi"
include "optimisers/backprop.pxi"
include "optimisers/adamw.pxi"
include "optimisers/line_search.pxi"
include "optimisers/conjugate_gradient.pxi"
include "optimisers/lbfgs.pxi"
include "optimisers/noise.pxi"

include "network/saliency.pxi"
include "network/scoring.pxi"
include "network/row_scoring.pxi"

include "trees/trees.pxi"
include "trees/binning.pxi"
include "trees/growing.pxi"
include "trees/boosting.pxi"
include "trees/block.pxi"
include "trees/scoring.pxi"

include "support/probes.pxi"
