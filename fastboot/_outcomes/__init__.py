"""What is predicted: a file for each kind of outcome."""

from fastboot._outcomes.classes import (
    Classes,
    Costs,
    Proportions,
    class_number,
    class_shares,
    cost_matrix,
    whole_counts,
)
from fastboot._outcomes.targets import (
    CLASSIFICATION,
    REGRESSION,
    TASKS,
    VALUES_JUDGED,
    Task,
    default_positive,
    infer_task,
    read_targets,
    settled_labels,
    sign_bounds,
    stray_labels,
    words_for_none,
)
