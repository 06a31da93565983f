"""What the text of a cell means: a number, a date, a level or a missing value.

The reader of files and a model's coding of new rows both use this package, so they cannot disagree.
"""

from fastboot._cells.ambiguities import level_warnings, number_warnings, settled_levels
from fastboot._cells.codes import CUSTOMARY_CODES, codes_beyond, shown_codes
from fastboot._cells.dates import (
    are_durations,
    lack_centuries,
    look_like_dates,
    plain_dates,
    read_dates,
    read_durations,
    read_new_times,
    time_texts,
    usual_offset,
    written_offsets,
)
from fastboot._cells.decimal_marks import decimal_mark, decimal_point_warnings, evident_mark
from fastboot._cells.file_spellings import FileSpellings
from fastboot._cells.number_column import Numbers
from fastboot._cells.numbers import POINT, are_quoted, masked, missing_codes, spells_number, unit_key
from fastboot._cells.placeholder_dates import (
    FIRST_DAY,
    LAST_DAY,
    LIMIT_DAYS,
    are_placeholders,
    placeholders_among,
    without_placeholders,
)
from fastboot._cells.spelling import FEWEST_ROWS_STORED, NumberReader, Spelling
from fastboot._cells.text_column import BOOLEAN_WORDS, Texts, iso_date, known_spellings
from fastboot._cells.words import (
    MissingWords,
    QuotingWarning,
    Where,
    WordIndex,
    name_key,
    shown,
    tidied,
    tidy,
    word_key,
)
