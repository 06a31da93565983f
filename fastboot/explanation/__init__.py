"""To be written."""

explain = None


class Explanation: ...


__all__ = ["Explanation", "explain"]
