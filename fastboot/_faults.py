"""Give a warning at the user's own line."""

import inspect
import warnings
from types import FrameType


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__package__")).partition(".")[0] == "fastboot"


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the line that called fastboot, however deep in it this is."""
    # Not by `traceback.walk_stack`, whose line numbers would take longer than scoring a row does.
    frame, level, outermost = inspect.currentframe(), 1, 1
    while frame is not None:
        outermost = level if _is_ours(frame) else outermost
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=outermost + 1)
