"""scikit-learn estimators that drive the newel command, on real or complex data."""

from newel._estimators import NewelClassifier, NewelRegressor

__all__ = ["NewelClassifier", "NewelRegressor"]
