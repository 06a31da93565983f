"""The files that fastboot writes and must always read again: models and checkpoints."""

from fastboot._storage.batch_files import Batch, Span
from fastboot._storage.checkpoint import Checkpoint, CheckpointLike, ShardFinished
from fastboot._storage.description import describe
from fastboot._storage.npz import Archive
from fastboot._storage.store import Store
