"""Boosted trees, with their defaults, on one thread. They are in the environment "catboost" of scripts/python-env."""

from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor

from peers.fitter import Array, Predictor


def catboost(x: Array, y: Array) -> Predictor:
    model = CatBoostRegressor(thread_count=1, verbose=False, allow_writing_files=False)
    predict: Predictor = model.fit(x, y.ravel()).predict
    return predict


def lightgbm(x: Array, y: Array) -> Predictor:
    predict: Predictor = LGBMRegressor(n_jobs=1, verbose=-1).fit(x, y.ravel()).predict
    return predict
