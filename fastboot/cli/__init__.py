"""The `fastboot-nn` command."""

from fastboot.cli._main import main

__all__ = ["main"]
