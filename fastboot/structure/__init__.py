"""Which connections a network has: receptive fields, and trainers that choose, prune or grow them."""

from fastboot.structure._evolution import Evolution
from fastboot.structure._fields import ColumnGroups, Windows
from fastboot.structure._pruning import Pruning
from fastboot.structure._sizes import Sizes, sizes
from fastboot.structure._units import Growing, UnitChoice

__all__ = ["ColumnGroups", "Evolution", "Growing", "Pruning", "Sizes", "UnitChoice", "Windows", "sizes"]
