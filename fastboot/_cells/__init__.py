"""What the text of a cell means. The reader of files and a model's own coding share it, and so cannot disagree."""

from fastboot._cells.codes import CUSTOMARY_CODES, codes_beyond
from fastboot._cells.dates import (
    are_durations,
    lack_centuries,
    look_like_dates,
    read_dates,
    read_durations,
    read_new_times,
)
from fastboot._cells.doubts import doubts_of_levels, doubts_of_numbers, settled_levels
from fastboot._cells.inferred import Numbers
from fastboot._cells.marks import decimal_mark, doubts_of_points, shown_mark
from fastboot._cells.notes import Notes
from fastboot._cells.numbers import POINT, are_among, are_quoted, missing_codes, spells_number, unit_key
from fastboot._cells.placeholders import (
    FIRST_DAY,
    LAST_DAY,
    LIMIT_DAYS,
    are_placeholders,
    placeholders_among,
    without_placeholders,
)
from fastboot._cells.spelling import FEWEST_ROWS_STORED, NumberReader, Spelling
from fastboot._cells.texts import TRUTHS, Texts, iso_date, known_spellings
from fastboot._cells.words import MissingWords, Quoting, Where, WordIndex, name_key, shown, tidy, word_key
from fastboot._cells.zones import usual_offset, written_offsets
