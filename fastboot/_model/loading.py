from __future__ import annotations

from fastboot._checks import whole_number
from fastboot._files import PathLike
from fastboot._model.fits import Fits
from fastboot._model.model import Model
from fastboot._parallel import Execution
from fastboot._storage import FITS_FORMAT, MODEL_FORMAT, StoredFits, read_stored
from fastboot.resampling import ResampleMatrix


def load(path: PathLike, *, n_threads: int | None = None) -> Model | Fits:
    """Read a model or fits from a file that `Model.save` or `Fits.save` wrote.

    The file holds no pickle, and nothing in it is run.

    Parameters
    ----------
    path : str or path
        The file, from this release or any earlier one.
    n_threads : int, optional
        The threads to predict on; by default all that the job may use. It never changes the result.

    Returns
    -------
    Model or Fits
        Whichever was saved. Labels keep their type. Its predictions are the same bit for bit on a processor with the
        same instruction set, such as AVX2, and the same to float32 rounding on another.

    Raises
    ------
    ValueError
        If the file is damaged, of another kind, or from a newer fastboot.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> model = fb.fit(loans.X, loans.y)
    >>> model.save("model.npz")
    >>> again = fb.load("model.npz")
    >>> bool((again.predict_proba(loans.X) == model.predict_proba(loans.X)).all())
    True
    """
    if n_threads is not None:
        whole_number("n_threads", n_threads, 1)
    stored = read_stored(path, MODEL_FORMAT, FITS_FORMAT)
    if isinstance(stored, StoredFits):
        plan = ResampleMatrix(len(stored.draws), stored.draws.shape[1], stored.draws)
        execution = Execution(n_threads, origins=stored.origins)
        return Fits(stored.fitted, stored.coding, plan, execution, stored.seed, stored.fingerprint)
    return Model(stored.blend, stored.coding, stored.rule, stored.seed, n_threads, stored.provenance)
