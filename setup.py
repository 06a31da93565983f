"""Build the kernels. Everything else about the package is in pyproject.toml."""

from setuptools import setup

setup()
