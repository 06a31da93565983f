"""Fill in a report's template."""

import base64
from collections.abc import Callable
from functools import cache
from typing import Any

from fastboot import _primitives, _templates, plots, validation
from fastboot._display import html_table
from fastboot._inference import INTERVAL_LABEL
from fastboot._text import counted, expected, number
from fastboot.report import _tables, _wording
from fastboot.report._bin_tables import bin_tables
from fastboot.tuning import describe_model


def _draw(plot: Callable[..., Any], result: Any, **options: Any) -> dict[str, str]:
    """The image's `url`, or else what the plot `needs` and this result lacks."""
    try:
        image = plots.svg(plot, result, **options)
    except plots.NotApplicable as reason:
        return {"url": "", "needs": str(reason).partition(" needs ")[2]}
    return {"url": f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"}


@cache
def _environment() -> Any:
    environment = _templates.environment("fastboot.report")
    environment.filters["commas"] = "{:,}".format
    environment.globals.update(
        {helper.__name__: helper for helper in (counted, describe_model, expected, html_table, number)},
        bin_tables=bin_tables,
        draw=_draw,
        plots=plots,
        tables=_tables,
        validation=validation,
        words=_wording,
        INTERVAL=INTERVAL_LABEL,
    )
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values, instruction_set=_primitives.variant).lstrip()
