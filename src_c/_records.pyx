"""Cut delimited text into records for pandas, for as long as its lines are regular.

A line is regular if it has the table's number of cells, something in them, and no quote but those around a whole cell
and those doubled inside one. Empty lines are passed over. Any other is for `tables/_readers/delimited.py`.
"""

from libc.stdint cimport int64_t
from libc.string cimport strcspn

cdef enum:
    CELL = 0x1F
    QUOTE = 0x22
    END_OF_DOS_FILE = 0x1A
    START_OF_BYTE_ORDER_MARK = 0xEF


cdef struct Record:
    unsigned char* cells  # each with a CELL before it
    Py_ssize_t size, n_cells, n_lines


cdef inline bint ends_line(unsigned char byte) noexcept nogil:
    return byte == b"\n" or byte == b"\r"


cdef inline bint is_text(unsigned char byte) noexcept nogil:
    return byte > CELL or not (ends_line(byte) or byte == 0 or byte == CELL or byte == END_OF_DOS_FILE)


cdef inline const unsigned char* next_line(const unsigned char* end) noexcept nogil:
    return end + (2 if end[0] == b"\r" and end[1] == b"\n" else 1)


cdef inline void cut_plain(
    const unsigned char* line, Py_ssize_t size, unsigned char separator, Record* record
) noexcept nogil:
    """Without a branch, so that the compiler makes vectors of it."""
    cdef unsigned char* cells = record.cells + 1
    cdef Py_ssize_t i
    cdef int n_separators = 0
    record.cells[0] = CELL
    for i in range(size):
        n_separators += line[i] == separator
        cells[i] = CELL if line[i] == separator else line[i]
    record.size, record.n_cells, record.n_lines = size + 1, <Py_ssize_t>n_separators + 1, 1


cdef inline const unsigned char* cut_quoted(
    const unsigned char* at, unsigned char separator, Record* record
) noexcept nogil:
    """Return where it stopped, or NULL if that is inside quotes. A line's end in a cell becomes a space."""
    cdef unsigned char* out = record.cells
    record.n_cells, record.n_lines = 0, 1
    while True:
        out[0] = CELL
        out += 1
        record.n_cells += 1
        while at[0] == b" ":
            at += 1
        if at[0] == QUOTE:
            at += 1
            while at[0] != QUOTE or at[1] == QUOTE:
                if is_text(at[0]):
                    out[0] = at[0]
                    at += 2 if at[0] == QUOTE else 1
                elif ends_line(at[0]) and next_line(at)[0] != START_OF_BYTE_ORDER_MARK:
                    out[0], at = b" ", next_line(at)
                    record.n_lines += 1
                else:
                    return NULL
                out += 1
            at += 1
        else:
            while at[0] != separator and at[0] != QUOTE and is_text(at[0]):
                out[0] = at[0]
                out += 1
                at += 1
        if at[0] != separator:
            record.size = out - record.cells
            return at
        at += 1


cdef inline bint is_filled(const Record* record) noexcept nogil:
    """Beyond ASCII there are blanks too, so only its characters count."""
    cdef Py_ssize_t i
    for i in range(record.size):
        if b" " < record.cells[i] < 128:
            return True
    return False


def cut(
    bytes text not None, Py_ssize_t start, Py_ssize_t n_lines, unsigned char separator, Py_ssize_t width,
    unsigned char[::1] records not None, int64_t[::1] lines not None,
):
    """Cut the UTF-8 `text` from `start` on, where `n_lines` are past, up to the first line that is not regular.

    Write the `records`, one to a line, and the numbers of the `lines` on which they start. Those need room for twice
    the size of `text` and for half of it, and for two more. Return the new `start` and `n_lines`, and the size of each.
    """
    if not 0 <= start <= len(text) or records.shape[0] < 2 * len(text) + 2 or lines.shape[0] < len(text) // 2 + 2:
        raise ValueError(f"{len(text)} bytes from {start} on do not suit the room for their records")
    # Python ends `text` with a zero, at which every loop stops.
    cdef const unsigned char* first = text
    cdef const unsigned char* line = first + start
    cdef const unsigned char* end
    cdef char[6] stops = [b"\n", b"\r", QUOTE, CELL, END_OF_DOS_FILE, 0]
    cdef Py_ssize_t n_records = 0
    cdef Record record
    record.cells = &records[0]
    with nogil:
        while is_text(separator) and line[0] != START_OF_BYTE_ORDER_MARK:
            if ends_line(line[0]) and width > 1:  # in a table of one column, an empty line may be a row
                line, n_lines = next_line(line), n_lines + 1
                continue
            end = line + strcspn(<const char*>line, stops)
            if ends_line(end[0]):
                cut_plain(line, end - line, separator, &record)
            else:
                end = cut_quoted(line, separator, &record)
                if end == NULL or not ends_line(end[0]):
                    break
            while record.n_cells > width and record.size and record.cells[record.size - 1] == CELL:
                record.size, record.n_cells = record.size - 1, record.n_cells - 1
            if record.n_cells != width or not is_filled(&record):
                break
            record.cells[record.size], lines[n_records] = b"\n", n_lines + 1
            record.cells += record.size + 1
            line, n_lines, n_records = next_line(end), n_lines + record.n_lines, n_records + 1
    return line - first, n_lines, record.cells - &records[0], n_records
