"""The files of models and of fits, of which every released version stays readable."""

from fastboot._storage.fits_file import FITS_FORMAT, StoredFits
from fastboot._storage.model_file import MODEL_FORMAT, Provenance, StoredModel
from fastboot._storage.versioned import read_stored
