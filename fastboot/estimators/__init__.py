"""fastboot's learners as scikit-learn estimators."""

try:
    from sklearn.utils.validation import validate_data  # It came with version 1.6.
except ImportError as error:
    raise ImportError(
        "fastboot.estimators needs scikit-learn 1.6 or later: pip install --upgrade scikit-learn"
    ) from error

from fastboot.estimators._networks import NetworkClassifier, NetworkRegressor
from fastboot.estimators._tuned import TunedClassifier

__all__ = ["NetworkClassifier", "NetworkRegressor", "TunedClassifier"]
