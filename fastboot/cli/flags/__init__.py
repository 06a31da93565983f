"""One module per command, named as the command is, with "_" for "-", and the flags that they share.

A command's docstring is its help text, and `add_arguments(parser)` declares its flags. Nothing here imports NumPy or
the code that does the work, so help and usage errors come at once.
"""

from fastboot.cli.flags._learner import NATURAL
from fastboot.cli.flags._run import asks_for_mpi
