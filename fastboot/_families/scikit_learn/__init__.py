"""scikit-learn estimators as a family."""
