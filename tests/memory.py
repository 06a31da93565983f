"""How much memory some work takes."""

import tracemalloc


def peak_bytes(work):
    """The least of three peaks, as any one may hold an import or a table of the interpreter's that has grown."""
    peaks = []
    for _ in range(3):
        tracemalloc.start()
        try:
            work()
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    return min(peaks)
