from typing import TYPE_CHECKING

import numpy as np

from fastboot._outcomes.classification import Classification
from fastboot._outcomes.decision import Decision
from fastboot._outcomes.labels import Labels
from fastboot._outcomes.outcome import Outcome
from fastboot._outcomes.regression import Regression

Classes = Labels
if TYPE_CHECKING:
    Task = Outcome
else:

    class Task:
        def __new__(cls, classes, costs, positive, cost_columns=None, bounds=(-np.inf, np.inf)):
            if len(classes):
                return Classification(Decision(classes, costs, positive, cost_columns))
            return Regression(bounds)
