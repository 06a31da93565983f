"""A run that never gets past resample 30, so that a test can stop it midway whatever the machine's speed.

Its arguments are a file to make once it has stalled, then "library" and a checkpoint, or else a command's words.
With HOLD set, nothing is stored until the run ends.
"""

import os
import sys
import time
from concurrent.futures import CancelledError
from pathlib import Path

from fastboot._checkpoints import store as _store
from fastboot._parallel.dispatch import TaskQueue
from fastboot._training.training import Training
from fastboot.cli import main
from tests.cluster.jobs import networks

marker, *words = sys.argv[1:]
fit = Training.fit


def fit_or_stall(self, span, flag):
    if span.stop <= 30:
        return fit(self, span, flag)
    Path(marker).touch()
    while not flag[0]:
        time.sleep(0.01)
    raise CancelledError


Training.fit = fit_or_stall
# Small tasks, so that several are finished and collected before one stalls.
TaskQueue.size = lambda *_: 2
if os.environ.get("HOLD"):
    _store._LEAST_WAIT_SECONDS = _store._MOST_WAIT_SECONDS = 1e9
if words[0] == "library":
    networks(n_threads=1, checkpoint=words[1])
else:
    sys.exit(main(words))
