"""Checkpoints: finished fits on disk, so that a run can resume or be shared among jobs."""

from fastboot._checkpoints.batch_files import Batch, Results
from fastboot._checkpoints.checkpoint import Checkpoint, CheckpointLike, ShardFinished
from fastboot._checkpoints.settings import describe
from fastboot._checkpoints.store import Store
