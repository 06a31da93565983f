"""The public side of checkpoints and shards."""

import os
from dataclasses import KW_ONLY, dataclass
from typing import Any

from fastboot._checks import whole_number


@dataclass(frozen=True)
class Checkpoint:
    """Where a job stores its finished resamples, so that the same call does only what is left.

    `checkpoint=` also takes the directory alone.

    shard: (i, n) does only part i of n, counting from 0, and then raises `ShardFinished`, as a part has
        no result. The same call without a shard joins the parts, and does whatever they left undone.
    key: any text that stands for your own functions and classes, such as a measure's, whose code fastboot
        cannot compare. It is required if there are any. Change it when they change.
    """

    directory: str | os.PathLike[str]
    _: KW_ONLY
    shard: tuple[int, int] | None = None
    key: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.directory, str | os.PathLike):
            raise TypeError(f"checkpoint must be a directory's path or a Checkpoint, got {self.directory!r}")
        if not os.fspath(self.directory):
            raise ValueError("checkpoint must be a directory's path, got ''")
        if self.key is not None and not (isinstance(self.key, str) and self.key):
            raise TypeError(f"key must be some text, got {self.key!r}")
        if self.shard is None:
            return
        if not isinstance(self.shard, tuple | list) or len(self.shard) != 2:
            raise TypeError(f"shard must be a pair (i, n), such as (0, 4), got {self.shard!r}")
        index, count = whole_number("shard's i", self.shard[0]), whole_number("shard's n", self.shard[1], 1)
        if index >= count:
            raise ValueError(
                f"shard {index}/{count} does not exist: {count} shards run from 0 to {count - 1}"
            )
        object.__setattr__(self, "shard", (index, count))


CheckpointLike = Checkpoint | str | os.PathLike[str] | None


class ShardFinished(Exception):
    """Raised, in place of a result, by a call whose `Checkpoint` has a shard, once that shard is stored.

    `n_resamples` is the whole job's, `n_in_shard` is this shard's part, and `n_done_before` of those were
    in the directory already.
    """

    def __init__(self, checkpoint: Checkpoint, n_resamples: int, n_in_shard: int, n_done_before: int) -> None:
        super().__init__(checkpoint, n_resamples, n_in_shard, n_done_before)
        self.checkpoint = checkpoint
        self.n_resamples, self.n_in_shard, self.n_done_before = n_resamples, n_in_shard, n_done_before

    def to_dict(self) -> dict[str, Any]:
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
            "{checkpoint}. Run the same job without a shard for the result."
        ).format(**self.to_dict())
