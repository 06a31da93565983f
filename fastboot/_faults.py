"""Whose line a warning or an error is about: the user's, or ours."""

import dis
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


def is_refusal(error: BaseException) -> bool:
    """Whether one of our `raise` statements turned bad input away.

    NumPy and Python raise ValueError and TypeError too, but only when we have called them wrongly. The answer is
    kept on the error, since it must outlast the traceback when a worker sends it home.
    """
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    ours = (
        last
        and _is_ours(last.tb_frame)
        and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    )
    return vars(error).setdefault("is_refusal", bool(ours) and isinstance(error, ValueError | TypeError))
