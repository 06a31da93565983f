"""A result as one self-contained HTML page."""

from fastboot.report._tuned import next_commands
from fastboot.report._write import Reportable, page_bytes, write_report

__all__ = ["write_report"]
