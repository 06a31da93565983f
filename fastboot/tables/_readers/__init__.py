"""Open a file of any format as a `Grid` of cells. `opening.py` recognises the format, and each format has a module."""
