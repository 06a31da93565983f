"""Weka's ARFF, dense or sparse. SciPy's reader takes neither strings nor sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fastboot._cells import shown
from fastboot.exceptions import InputError
from fastboot.tables._readers.delimited import Lines, Record, record_text

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|[,\t]) *({_QUOTED}|[^,\t]*) *")
_SPARSE_CELL = re.compile(rf"(\d{{1,9}})\s+({_QUOTED}|[^,]*)")
# A percentage ought to be quoted, but often is not.
_COMMENT = re.compile(rf"((?<![^\s,{{])(?:{_QUOTED})|\d%(?=\s*(?:[,}}\t%]|$)))|%.*")
_WEIGHT = re.compile(r"(?<=[^\s,])[\s,]+\{\s*([\d.eE+-]+)\s*\}$")


@dataclass(frozen=True)
class Attribute:
    name: str
    nominal: bool
    when_absent: str  # what a sparse row means by leaving it out


def _content(lines: Lines) -> Lines:
    for number, line in lines:
        if text := (_COMMENT.sub(lambda found: found[1] or "", line) if "%" in line else line).strip():
            yield number, text


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if len(cell) > 1 and cell[0] == cell[-1] in "'\"" else cell


def is_arff(lines: Lines) -> bool:
    _, first = next(_content(lines), (0, ""))
    return bool(re.match(r"@(relation|attribute)\s", first, re.IGNORECASE))


def attributes(lines: Lines) -> tuple[list[Attribute], int]:
    """Return the declared columns, and the number of the @data line."""
    found: list[Attribute] = []
    for number, text in _content(lines):
        if text.lower() == "@data" and found:
            return found, number
        if declared := _ATTRIBUTE.fullmatch(text):
            name, kind = declared.groups()
            if kind.lower() == "relational":
                raise InputError(
                    f"line {number} declares a relational attribute; only flat tables can be read"
                )
            nominal = kind.startswith("{")
            first_level = _unquoted(_CELL.findall(kind.strip("{} \t"))[0])
            found.append(Attribute(_unquoted(name), nominal, first_level if nominal else "0"))
        elif not text.startswith("@") or text.lower().startswith("@attribute"):
            raise InputError(f"line {number} of the ARFF header is not a declaration: {shown(text)}")
    raise InputError("the ARFF file has no @attribute lines followed by @data")


def has_weights(lines: Lines) -> bool:
    return any(text.endswith("}") and _WEIGHT.search(text) for _, text in _content(lines))


def records(lines: Lines, columns: list[Attribute], weighted: bool) -> Iterator[Record]:
    """If they are `weighted`, each row's weight is one more cell."""
    for number, text in _content(lines):
        weight = _WEIGHT.search(text) if weighted else None
        text = text[: weight.start()] if weight else text
        if text.startswith("{") and text.endswith("}"):
            cells = [column.when_absent for column in columns]
            for index, cell in _SPARSE_CELL.findall(text[1:-1]):
                if int(index) >= len(cells):
                    raise InputError(
                        f"line {number} sets attribute {index}, but only {len(cells)} are declared"
                    )
                cells[int(index)] = _unquoted(cell)
        else:
            text = re.sub(r",\s+", ",", text) if ",\t" in text else text
            cells = list(map(_unquoted, _CELL.findall(text)))
        if weighted:
            cells.append(weight[1] if weight else "1")
        yield number, record_text(cells)
