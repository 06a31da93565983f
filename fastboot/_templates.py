"""Jinja, set to escape every value, so that a user's labels stay text."""

from functools import cache
from typing import Any

from fastboot._text import printable
from fastboot._version import __version__


@cache
def environment(package: str) -> Any:
    """For the folder `templates` of this package."""
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from markupsafe import Markup

    made = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        # A label may hold characters that a page cannot.
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    made.globals["version"] = __version__
    return made
