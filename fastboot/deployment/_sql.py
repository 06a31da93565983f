"""A card in bins as one SELECT, which opens with the card as it is printed, so that a reviewer can compare the two."""

from __future__ import annotations

from collections.abc import Sequence

from fastboot._data import DATE
from fastboot._export import sql
from fastboot._model import Model
from fastboot._storage import StoredModel
from fastboot.deployment._characteristics import BinnedSum, Characteristic
from fastboot.deployment._scales import OddsScale, QuantityScale, RateScale
from fastboot.deployment._table import digits


def card_query(
    model: Model,
    card: BinnedSum,
    cutoff: int | None,
    table: str,
    keys: str | Sequence[str],
    schema: str | None,
) -> str:
    scale, characteristics = card.scale, card.characteristics
    has_odds = isinstance(scale, OddsScale)
    source = sql.ScoredTable(table, keys, schema, [scale.total, *["probability", "prediction"] * has_odds])
    of_costs = scale.cost_positions if isinstance(scale, OddsScale) and cutoff is None else []
    positions = [*(each.binning.position for each in characteristics), *of_costs]
    # Only the coding is read, so a model of scikit-learn's estimators will do.
    stored = StoredModel(model._blend, model._rule, model._coding, model.seed, model._provenance)
    values, refusals = sql.coded_columns(stored, positions)
    refusals += [sql.formula("CASE WHEN {0} >= 0 THEN 0 ELSE 1 END", values[place]) for place in of_costs]
    cells = [_cell(each, values) for each in characteristics]
    rows = source.rows([*cells, *(sql.formula("{0}", values[place]) for place in of_costs)], refusals)
    # The number keeps a name apart from any other, even once PostgreSQL has cut it to 63 bytes.
    names = [
        sql.name(f"{count}. {model._coding.columns[place].name}") for count, place in enumerate(positions, 1)
    ]

    if isinstance(scale, OddsScale):
        answers = _of_score(scale, cutoff, dict(zip(of_costs, names[len(cells) :], strict=True)))
    else:
        answers = [f"{_rounded(scale) if isinstance(scale, QuantityScale) else 'total'} AS {scale.total}"]
    sign = "*" if isinstance(scale, RateScale) else "+"
    base = _number(card.base) if has_odds else _double(_number(card.base))
    terms = "".join(f"\n    {sign} {_case(*pair)}" for pair in zip(characteristics, names, strict=False))
    named = "".join(f", {given} AS {name}" for given, name in zip(rows.names, names, strict=True))
    selected = ",\n  ".join([*rows.keys, *answers])
    return (
        f"SELECT\n  {selected}\nFROM (\n"
        f"  SELECT *, CASE WHEN {rows.is_read} THEN {base}{terms}\n  END AS {'score' if has_odds else 'total'}\n"
        "  /* That is the whole card. The rest reads each cell as a number or a level, whatever its type. */\n"
        f"  FROM (SELECT *{named} FROM {rows.text} AS cells) AS named {sql.FENCE}\n) AS scored"
    )


def _cell(characteristic: Characteristic, values: list[sql.Scalar]) -> sql.Expression:
    """As a reader of the card sees it: a level as its text, and a special code as its number."""
    binning = characteristic.binning
    value = values[binning.position]
    if (levels := binning.code.levels) is not None:
        other = "(any other)"
        while other in levels:
            other += "'"
        cases = "".join(f" WHEN {place} THEN {sql.quoted(level)}" for place, level in enumerate(levels))
        template = "CASE coalesce({0}, -2) WHEN -2 THEN NULL{1} ELSE {2} END"
        return sql.formula(template, value, cases, sql.quoted(other), is_number=False)
    singles = zip(binning.cuts_in_float32.tolist(), binning.cuts.tolist(), strict=False)
    if cases := "".join(
        f" WHEN {_number(single)} THEN {_number(cut)}" for single, cut in singles if single < cut
    ):
        value = sql.formula("CASE {0}{1} ELSE {0} END", value, cases)
    if binning.codes_position is None:
        return sql.formula("{0}", value)
    cases = "".join(
        f" WHEN {place} THEN {_number(code)}" for place, code in enumerate(binning.special_codes, 1)
    )
    return sql.formula("CASE {0}{1} ELSE {2} END", values[binning.codes_position], cases, value)


def _case(characteristic: Characteristic, cell: str) -> str:
    binning, (*figures, of_missing) = characteristic.binning, map(_number, characteristic.figures.tolist())
    lines = [f"WHEN {cell} IS NULL THEN {of_missing}"]
    if (levels := binning.code.levels) is None:
        n_cuts = len(binning.cuts)
        for code, figure in zip(binning.special_codes, figures[n_cuts + 1 :], strict=True):
            lines.append(f"WHEN {cell} = {_number(code)} THEN {figure}")
        for cut, figure, label in zip(binning.cuts.tolist(), figures, binning.range_labels(), strict=False):
            in_words = f" /* {label} */" * (binning.code.time == DATE)
            lines.append(f"WHEN {cell} < {_number(cut)} THEN {figure}{in_words}")
        otherwise = figures[n_cuts]
    else:
        for slots, of_bin, _ in characteristic.by_bin():
            if listed := [sql.quoted(str(slot.value)) for slot in slots if slot.term == "level"]:
                lines.append(f"WHEN {cell} IN ({', '.join(listed)}) THEN {_number(of_bin)}")
        otherwise = figures[len(levels)]
    return "\n      ".join(["CASE", *lines, f"ELSE {otherwise} END"])


def _of_score(scale: OddsScale, cutoff: int | None, costs: dict[int, str]) -> list[str]:
    """`costs` has the name of each coded column that holds one."""
    points, pdo = map(_number, (scale.points, scale.pdo))
    odds = f"{_number(scale.odds)} * power(2, ({_double('score')} - {points}) / {pdo})"
    if cutoff is None:
        of_good, of_bad = scale.regrets(_number, costs.__getitem__)
        is_good = f"{odds} * {of_good} >= {of_bad}"
    else:
        is_good = f"score >= {cutoff}"
    good, bad = map(sql.label, scale.labels)
    decided = f"CASE WHEN {is_good} THEN {good} WHEN score IS NOT NULL THEN {bad} END"
    return ["score", f"1 / (1 + {odds}) AS probability", f"{decided} AS prediction"]


def _rounded(scale: QuantityScale) -> str:
    """PostgreSQL rounds no float to decimals."""
    unit, (low, high) = f"1e{scale.decimals}", scale.outcome.bounds
    held = "WHEN total < 0 THEN 0 " * (low == 0) + "WHEN total > 0 THEN 0 " * (high == 0)
    rounded = f"floor(total * {unit} + 0.5) / {unit}"
    return f"CASE {held}ELSE {rounded} END" if held else rounded


def _number(value: float) -> str:
    return digits(value) if float(value).is_integer() else sql.literal(value)


def _double(number: str) -> str:
    return f"CAST({number} AS DOUBLE PRECISION)"
