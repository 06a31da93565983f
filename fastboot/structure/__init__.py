"""Which connections a network has: receptive fields, and trainers that choose, prune or grow them."""

from fastboot.structure._fields import ColumnGroups, Windows

__all__ = ["ColumnGroups", "Windows"]
