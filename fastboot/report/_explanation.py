"""The page of `explain`."""

from functools import partial

from fastboot import plots
from fastboot.explanation import Explanation
from fastboot.plots import lines_height
from fastboot.report._context import Context
from fastboot.report._page import Page

_MOST_COLUMNS = 30


def explanation_page(result: Explanation, context: Context) -> Page:
    page = context.new_page("An explanation", result.n_rows)
    context.add_verdict(page, _verdict(result))
    page.heading("What each column does")
    page.table(*result._cells())
    for note in result._notes:
        page.paragraph(note, "guide")
    if result.importance:
        page.heading("Importance")
        guide = (
            "The further right, the more the model relies on the column. An interval that includes 0 does not show "
            "that it helps. Columns that say the same thing share their importance, so dropping them all costs more."
        )
        height = lines_height(min(len(result.importance), _MOST_COLUMNS))
        page.figure(plots.column_importance, result, "The importance of each column", guide, height)
    _effects(page, result)
    page.heading("What was read")
    positive = None if result.positive is None else str(result.positive)
    page.facts({"Rows": result._rows, "Columns": f"{len(result._effects):,}", "Positive class": positive})
    context.add_ending(page, result.seed)
    return page


def _verdict(result: Explanation) -> str:
    if not result.importance:
        return f"The model's answer moves most with {result._order[0]}."
    clear = [name for name, one in result.importance.items() if one.interval and one.interval[0] > 0]
    if not clear:
        return "These rows do not show that any column helps the model."
    return (
        f"The model relies most on {', '.join(clear[:3])}. Of its {len(result.importance):,} columns, "
        f"{len(clear):,} {'has' if len(clear) == 1 else 'have'} an importance clearly above 0."
    )


def _effects(page: Page, result: Explanation) -> None:
    page.heading("Effects")
    band = (
        f"The band is {result._band}." if result._band else "This model is a single fit, so there is no band."
    )
    page.paragraph(
        f"{band} Each plot has its own scale. Where columns go together, some of the averaged rows are unlike any "
        "real one, so trust an effect most where the rows lie thick.",
        "guide",
    )
    if len(result._effects) > _MOST_COLUMNS:
        page.paragraph(f"These are the first {_MOST_COLUMNS} of {len(result._effects):,} columns.")
    for name in result._order[:_MOST_COLUMNS]:
        add_effect(page, result, name)


def add_effect(page: Page, result: Explanation, name: str) -> None:
    effect, (*label, lowest, highest) = result._effects[name], result._extremes(name)
    answer = result._answer.replace("a class", label[0]) if label else result._answer
    guide = f"{name}: the mean {answer} runs from a low of {lowest} to a high of {highest}."
    if lowest == highest:
        guide = (
            f"{name}: the mean {answer} is {lowest}."
            if lowest
            else f"{name} has no known values in these rows."
        )
    height = lines_height(len(effect.values) + 3) if effect.is_category else 3.6
    page.figure(partial(plots.effect_curve, column=name), result, f"The effect of {name}", guide, height)
