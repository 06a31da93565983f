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
    "RegressorMixin, _MetadataRequester",
    "exclude-members": "set_fit_request, set_score_request",
}
autodoc_member_order = "bysource"
# The docstrings give each type in words.
autodoc_typehints = "none"
autosummary_ignore_module_all = False
numpydoc_class_members_toctree = numpydoc_show_class_members = False
