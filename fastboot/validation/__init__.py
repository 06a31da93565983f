"""To be written."""

validate = None


class Validation: ...


__all__ = ["Validation", "validate"]
