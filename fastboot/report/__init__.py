"""A result as one self-contained HTML page."""

from fastboot.report._wording import next_commands
from fastboot.report._write import page_bytes, write_report

__all__ = ["write_report"]
