"""The files that fastboot writes and must always read again: models and checkpoints."""

from fastboot._storage.batch_files import Batch, Results
from fastboot._storage.checkpoint import Checkpoint, CheckpointLike, ShardFinished
from fastboot._storage.model_file import Provenance, StoredMember, StoredModel, read_model, write_model
from fastboot._storage.settings import describe
from fastboot._storage.store import Store
