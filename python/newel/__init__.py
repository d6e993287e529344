"""scikit-learn estimators that fit small neural networks to real or complex data, with no tuning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from newel._command import ExtrapolationWarning, NewelWarning

if TYPE_CHECKING:
    from newel._estimators import NewelClassifier, NewelRegressor, NewelSignalRegressor, load

__all__ = ["ExtrapolationWarning", "NewelClassifier", "NewelRegressor", "NewelSignalRegressor", "NewelWarning", "load"]


def __getattr__(name: str) -> Any:
    # The newel command starts through this package, and should not wait for scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("newel._estimators"), name)


def __dir__() -> list[str]:
    return __all__
