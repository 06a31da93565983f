"""The public side of checkpoints and shards."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY, dataclass
from typing import Any

from fastboot._checks import whole_number
from fastboot.exceptions import InputError, InputTypeError


@dataclass(frozen=True)
class Checkpoint:
    """A folder in which finished fits are stored, so that the same call made again does only what is left.

    Pass it as `checkpoint` to `tune`, `assess`, `fit_networks` and the like, which also take the folder's path alone.
    The flags of the command line are ``--checkpoint DIR`` and ``--shard I/N``. Threads, executor and shards may all
    change between runs. With ``rng=None`` no two runs are the same job, so give a seed. A scikit-learn estimator cannot
    be checkpointed, since it could be stored only as a pickle.

    Parameters
    ----------
    directory : str or path
        The folder, which is made if it is absent. It serves one study, and fastboot never empties it: delete it when
        you have the result.
    shard : tuple of (int, int), optional
        ``(i, n)`` does only part i of n of the resamples, counting from 0, as one job of a cluster's job array. A part
        has no result, so the call raises `ShardFinished`. The same call without a shard joins the parts, does whatever
        is missing, and gives the result. Shards may run at once on a shared disk, and take no locks.
    key : str, optional
        Any text that stands for your own code, such as "profit-v1". It is required if training calls any, as an
        objective or to tune the decision, since fastboot cannot tell whether that code has changed. Change the key when
        you change the code.

    Notes
    -----
    Only what decides the fitted models is compared between runs. So `assess` can be run again with other measures on a
    finished checkpoint, unless training uses the measure.

    SIGTERM or Ctrl-C
        What is finished is stored. A command exits with 143 or 130; a script ends as it would have, unless it handles
        SIGTERM itself.
    SIGKILL or a power cut
        The fits under way are lost, and those finished since the last write. Finished fits wait to be written for a
        tenth of the time run so far, and at most a minute.
    More resamples, learners, sizes or a permutation test's shuffles
        Only the new fits are trained, and the result is that of a fresh run. Fewer cost nothing. The learners must
        include all those of an earlier run, or be among them. Shards divide all the resamples, so the later shards get
        the new work.
    Other data, seed or key, or any other setting
        The folder is refused with a `ValueError`, and left untouched. The message names the difference, such as
        "network.decay is 1.0 there and 2.0 here".
    A truncated or damaged file of fits
        It is removed and redone, with a warning.
    A full disk
        An `OSError` is raised, and a command exits with 2. Earlier files are unharmed.
    Processors with different instruction sets
        Their fits are joined, with a `FastbootWarning`, and the result's `instruction_sets` names them. It is as valid
        as any, but cannot be repeated bit for bit. The same holds for an executor's workers.
    A later release of fastboot
        It resumes the job with all its finished fits. A `FastbootWarning` says that releases were joined, and the
        result's `releases` names them. It is as valid as any, but a fresh run may not repeat it bit for bit.

        A default may have changed between releases, so only other data, another seed and another key are then refused.
        Each stored fit is used if the call still asks for that learner on that resample. The rest are left untouched,
        what is missing is trained and added, and a second warning names the difference and counts the fits used.

    With `tune`, every run repeats the search for settings and the first round of class mixes, which are not stored;
    nor is the blend at another mix, in the rare case that one wins. So shards pay where the resamples are many. On a
    table so long that candidates are compared on a subsample, every run repeats that comparison too, and only the model
    on all rows is shared out. On another instruction set the search may choose differently, and the folder is then
    refused. If your nodes differ, set the environment variable ``FASTBOOT_VARIANT`` to an instruction set that they all
    run; ``fastboot-nn info`` shows it. A checkpoint that release 0.1.0 made with the defaults of `tune` holds one plain
    network: give that run's `hidden` and `decay` to finish it, or its fits are left unused.

    Examples
    --------
    Each of three shards would be a job of its own. The last call trains nothing:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> def run(checkpoint):
    ...     return fb.fit_networks(loans.X, loans.y, resampling=fb.resampling.Bootstrap(12), checkpoint=checkpoint)
    >>> for i in range(3):
    ...     try:
    ...         run(fb.Checkpoint("work", shard=(i, 3)))
    ...     except fb.ShardFinished as shard:
    ...         print(shard.n_in_shard, "of", shard.n_resamples)
    4 of 12
    4 of 12
    4 of 12
    >>> run("work").loss.tolist() == run(None).loss.tolist()
    True
    """

    directory: str | os.PathLike[str]
    _: KW_ONLY
    shard: tuple[int, int] | None = None
    key: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.directory, str | os.PathLike):
            raise InputTypeError(
                f"checkpoint must be a directory's path or a Checkpoint, got {self.directory!r}"
            )
        if not os.fspath(self.directory):
            raise InputError("checkpoint must be a directory's path, got ''")
        if self.key is not None and not (isinstance(self.key, str) and self.key):
            raise InputTypeError(f"key must be some text, got {self.key!r}")
        if self.shard is None:
            return
        if not isinstance(self.shard, tuple | list) or len(self.shard) != 2:
            raise InputTypeError(f"shard must be a pair (i, n), such as (0, 4), got {self.shard!r}")
        index, count = whole_number("shard's i", self.shard[0]), whole_number("shard's n", self.shard[1], 1)
        if index >= count:
            raise InputError(
                f"shard {index}/{count} does not exist: {count} shards run from 0 to {count - 1}"
            )
        object.__setattr__(self, "shard", (index, count))


CheckpointLike = Checkpoint | str | os.PathLike[str] | None


class ShardFinished(Exception):
    """Raised in the place of a result by a call whose `Checkpoint` has a shard, once that shard is stored.

    It is no failure: catch it, and make the same call without a shard for the result. A command with ``--shard`` prints
    it as one line, writes nothing to ``--out``, and exits with 0.

    Attributes
    ----------
    checkpoint : Checkpoint
        The folder and the shard.
    n_resamples : int
        The number of resamples in the whole job.
    n_in_shard : int
        How many of them are this shard's.
    n_done_before : int
        How many of this shard's were in the folder already.
    """

    def __init__(self, checkpoint: Checkpoint, n_resamples: int, n_in_shard: int, n_done_before: int) -> None:
        super().__init__(checkpoint, n_resamples, n_in_shard, n_done_before)
        self.checkpoint = checkpoint
        self.n_resamples, self.n_in_shard, self.n_done_before = n_resamples, n_in_shard, n_done_before

    def to_dict(self) -> dict[str, Any]:
        """Return what a command prints for a shard with ``--json``.

        Returns
        -------
        dict
            The shard's number as "shard", of "n_shards"; the folder's path as "checkpoint"; and "n_resamples",
            "n_in_shard" and "n_done_before".
        """
        index, count = self.checkpoint.shard or (0, 1)
        return {
            "shard": index,
            "n_shards": count,
            "checkpoint": os.fspath(self.checkpoint.directory),
            "n_resamples": self.n_resamples,
            "n_in_shard": self.n_in_shard,
            "n_done_before": self.n_done_before,
        }

    def __str__(self) -> str:
        return (
            "Shard {shard}/{n_shards} is finished: its {n_in_shard:,} of the {n_resamples:,} resamples are in "
            "the folder {checkpoint}. Run the same job without a shard for the result."
        ).format(**self.to_dict())
