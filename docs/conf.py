"""Sphinx builds the manual, with a reference made from the docstrings: sphinx-build -W docs build/manual"""

import fastboot

project, release = "fastboot", fastboot.__version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc", "myst_parser", "sphinxarg.ext"]
templates_path = exclude_patterns = ["reference/templates"]
html_theme, html_title, html_show_copyright = "furo", f"fastboot {release}", False

# The pages are also read as plain Markdown, so they link to headings as GitHub does.
myst_heading_anchors = 3
default_role = "code"
# Two hyphens begin a flag, and are no dash.
smartquotes = False

autodoc_default_options = {
    "members": True,
    # What these bases give is documented with them, and not again with each subclass.
    "inherited-members": "Measure, Scheme, Scores, Mapping, tuple, BaseException, BaseEstimator, ClassifierMixin, "
    "RegressorMixin, _MetadataRequester, ndarray",
    "exclude-members": "set_fit_request, set_score_request",
}
autodoc_member_order = "bysource"
# The docstrings give each type in words.
autodoc_typehints = "none"
autosummary_ignore_module_all = False
numpydoc_class_members_toctree = numpydoc_show_class_members = False


def _signature(app, what, name, thing, options, signature, returns):
    """Users never construct a result, and its private fields would show among the arguments."""
    is_result = what == "class" and "Parameters\n" not in thing.__doc__ and "Attributes\n" in thing.__doc__
    return ("", None) if is_result else None


def _skip(app, what, name, thing, skip, options):
    """The fields of a named tuple are described with their class."""
    return True if (thing.__doc__ or "").startswith("Alias for field") else None


def setup(app):
    app.connect("autodoc-process-signature", _signature, priority=400)
    app.connect("autodoc-skip-member", _skip)
