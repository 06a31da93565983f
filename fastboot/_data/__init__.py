"""From what the user passes to the arrays that the kernels read."""

from fastboot._data.censoring import describe_censoring, with_censoring_strata
from fastboot._data.coding.coding import Coding
from fastboot._data.coding.column_code import ColumnCode
from fastboot._data.coding.cycles import HOUR, WEEKDAY
from fastboot._data.coding.levels import MOST_LEVELS, POOLED_PAST, respelt
from fastboot._data.coding.network_inputs import INPUTS, MOST_RAMPS, Inputs
from fastboot._data.coding.single_row import SingleRowEncoder
from fastboot._data.coding.transform import Transform, column_means
from fastboot._data.dataset import Dataset
from fastboot._data.divergence import deviance_between
from fastboot._data.exposure import exposure_of
from fastboot._data.features import Features
from fastboot._data.frames.alignment import aligned, index_of
from fastboot._data.frames.clock import SECONDS_A_DAY, Clock
from fastboot._data.frames.columns import Columns, TableLike, by_position
from fastboot._data.frames.times import DATE, DURATION, zone_of
from fastboot._data.later_follow_up import require_later_follow_up
from fastboot._data.memory import memory_bytes, require_memory
from fastboot._data.monotone import Monotone, directions, read_monotone
from fastboot._data.named_columns import NamedColumns, remembered_column, without_columns
from fastboot._data.reading import Keep, names_kept, read_dataset
from fastboot._data.related_rows.duplicates import APART, COPIES
from fastboot._data.related_rows.relate import IF_INDEPENDENT, related_new_rows
from fastboot._data.related_rows.time_order import FEWEST_PERIODS, whole_periods
from fastboot._data.rows import Rows
from fastboot._data.screening.codes import target_codes
from fastboot._data.screening.file_screening import FileScreening
from fastboot._data.screening.frames import frame_variables
from fastboot._data.screening.screen import ScreeningOptions, screen
from fastboot._data.screening.variables import NUMBER, TEXT, Variable, parse_times
from fastboot._data.training_record.digest import Overlap, RowDigest
from fastboot._data.training_record.fingerprint import Fingerprint
from fastboot._data.training_record.prediction_intervals import ErrorSummary
from fastboot._data.training_record.ranges import TrainingRanges
from fastboot._data.training_record.recalibration import RecalibrationRecord
from fastboot._data.training_record.summary import (
    ColumnSummary,
    summarise,
    summarise_scores,
    with_thinner_tails,
)
from fastboot._data.warning import collected_warnings, warn_of_data
