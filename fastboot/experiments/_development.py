"""What an experiment that repeats `tune` needs to know of it."""

from typing import Any, NamedTuple

from fastboot._families import read_effort
from fastboot._training import LearnerLike
from fastboot.assessment import GivenTable
from fastboot.tuning import TuneRequest, screen


class Development(NamedTuple):
    """The arguments of `tune` beside the table. `settings` are those of `TuneRequest`, from `hidden` on."""

    learner: LearnerLike
    families: tuple[str, ...]
    effort: str
    resampling: Any
    settings: dict[str, Any]

    def request(self, table: GivenTable) -> TuneRequest:
        settings = self.settings
        dataset = screen(table, self.learner, settings["decay"], settings["measure"], self.resampling)
        effort = read_effort(self.effort, dataset.n_rows, dataset.outcome.is_noisy)
        return TuneRequest(dataset, self.learner, self.families, effort, **settings)
