"""scikit-learn's network of one hidden layer, trained by L-BFGS."""

from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neural_network import MLPClassifier, MLPRegressor

from peers.fitter import Array, Predictor


def tuned(classify: bool = False) -> GridSearchCV:
    """Return a network of 50 units that takes the best of three weight decays on a fifth of its rows."""
    kind = MLPClassifier if classify else MLPRegressor
    network = kind(hidden_layer_sizes=[50], activation="tanh", solver="lbfgs", max_iter=1000, random_state=0)
    return GridSearchCV(network, {"alpha": [1e-3, 1e-1, 1.0]}, cv=ShuffleSplit(1, test_size=0.2, random_state=0))


def fit_tuned(x: Array, y: Array) -> Predictor:
    predict: Predictor = tuned().fit(x, y.squeeze()).predict
    return predict


def fit_restarted(x: Array, y: Array, units: int, restarts: int, steps: int) -> Predictor:
    """Train every size from several starts, and return the best network."""
    options = {"activation": "tanh", "solver": "lbfgs", "alpha": 0, "tol": 0, "max_iter": steps}
    networks = (
        MLPRegressor(hidden_layer_sizes=[size], random_state=start, **options).fit(x, y.squeeze())
        for size in range(1, units + 1)
        for start in range(restarts)
    )
    predict: Predictor = min(networks, key=lambda network: network.loss_).predict
    return predict
