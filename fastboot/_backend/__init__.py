"""The one caller of the compiled kernels that train or run fits. Settings go in, and arrays come out."""

from fastboot._backend.boosting import BoostingSettings, boost
from fastboot._backend.first_layer import LevelTerm, NumberTerm, column_terms
from fastboot._backend.lanes import n_lanes
from fastboot._backend.networks import Networks, NetworksOnRows
from fastboot._backend.terms import NetworkTerms, TreeTerms
from fastboot._backend.training import Backend, Monitor, Resamples, SavedRuns, Spec
from fastboot._backend.trees import LAST_BIN, NO_EDGE, Trees
from fastboot._backend.workspace import Workspace
