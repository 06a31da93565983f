"""Choose which units and connections a network has.

=============================================== =============================================================
To                                              Use
=============================================== =============================================================
Choose the number of hidden units               `UnitChoice` or `Growing`, as a learner's trainer
Drop connections and columns that do not help   `Pruning` or `Evolution`, as a learner's trainer
Fix which columns each unit sees                `Windows` or `ColumnGroups`, in ``Network(masks=...)``
Read what fitted networks have kept             `sizes`
=============================================== =============================================================

The four searches are trainers, so they run afresh inside every resample, and `assess` judges the search together with
its result. They share these steps:

1. Some of the resample's training rows are set aside for validation. The split is stratified, divides no group, and
   keeps all draws of a row on one side. The held-out rows play no part.
2. Candidates are trained on the other rows. The learner's network is the largest, and each candidate is a part of it,
   within any masks. A candidate costs as much for each pass over the rows as the largest does.
3. The smallest candidate whose score on the validation rows is within the share `tol` of the best is chosen.
4. It is trained further on all the training rows. What it leaves out is exactly 0 in the result's `layers`.

The measure can state what size is worth, as "auc, size<=6" does, where `size` is the number of connections. If no
candidate keeps to such a limit, the nearest is taken. No search can train a monotone network.
"""

from fastboot.structure._evolution import Evolution
from fastboot.structure._fields import ColumnGroups, Windows
from fastboot.structure._pruning import Pruning
from fastboot.structure._sizes import Sizes, sizes
from fastboot.structure._units import Growing, UnitChoice

__all__ = ["ColumnGroups", "Evolution", "Growing", "Pruning", "Sizes", "UnitChoice", "Windows", "sizes"]
