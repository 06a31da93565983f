"""The files that fastboot writes: models, fits and checkpoints, which it must always read again, and ONNX."""

from fastboot._storage.batch_files import Batch, Results
from fastboot._storage.checkpoint import Checkpoint, CheckpointLike, ShardFinished
from fastboot._storage.first_layer import LevelTerm, NumberTerm, column_terms
from fastboot._storage.fits_file import FITS_FORMAT, StoredFits
from fastboot._storage.model_file import MODEL_FORMAT, Provenance, StoredMember, StoredModel
from fastboot._storage.onnx_coding import unit_of
from fastboot._storage.onnx_file import write_onnx
from fastboot._storage.settings import describe
from fastboot._storage.store import Store
from fastboot._storage.versioned import read_stored
