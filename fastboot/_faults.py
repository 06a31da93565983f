"""Give a warning at the user's own line."""

import inspect
import traceback
import warnings
from types import FrameType


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__package__")).partition(".")[0] == "fastboot"


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the line that called fastboot, however deep in it this is."""
    frames = traceback.walk_stack(inspect.currentframe())
    outermost = max(level for level, (frame, _) in enumerate(frames, 1) if _is_ours(frame))
    warnings.warn(message, category, stacklevel=outermost + 1)
