"""Screening: which columns are fit to be inputs, whether the table comes from a file, a frame or an array.

`screen.py` runs the checks, and each check has a module. They all read `Variable`s through a `Sample` of the rows.
Screening knows whether the targets are categorical or ordered numbers, and of the outcome only what its options say.
"""
