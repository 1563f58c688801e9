"""SROCC, KRCC, PLCC and RMSE between predictions and opinion scores. Each is None where it is undefined."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

from ...imaging.arrays import Array

Numbers = Sequence[float] | Array


@dataclass(frozen=True)
class Agreement:
    srocc: float | None
    krcc: float | None
    plcc: float | None
    rmse: float
    plcc_fitted: float | None
    rmse_fitted: float | None


def _vary(first: Numbers, second: Numbers) -> bool:
    return len(first) >= 3 and np.ptp(first) > 0 and np.ptp(second) > 0


def pearson(first: Numbers, second: Numbers) -> float | None:
    return float(np.corrcoef(first, second)[0, 1]) if _vary(first, second) else None


def spearman(first: Numbers, second: Numbers) -> float | None:
    return pearson(stats.rankdata(first), stats.rankdata(second))


def _logistic(x: Array, top: float, bottom: float, middle: float, width: float) -> Array:
    return bottom + (top - bottom) * special.expit((x - middle) / max(abs(width), 1e-12))


def fitted(predictions: Array, opinions: Array) -> Array | None:
    """Map the predictions onto the opinions' scale with a fitted four-parameter logistic curve.

    IE-Bench's initial guess suits only a scale of about 5, so other initial guesses are tried too.
    """
    curves = []
    for width, ends in ((0.5, 1), (predictions.std(), 1), (predictions.std(), -1)) if len(opinions) > 4 else ():
        start = [*(opinions.max(), opinions.min())[::ends], predictions.mean(), width]
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about the parameters' covariance, which is not used
                curves.append(
                    _logistic(
                        predictions, *optimize.curve_fit(_logistic, predictions, opinions, start, maxfev=20_000)[0]
                    )
                )
        except RuntimeError:
            continue  # it did not converge from this start
    return min(curves, key=lambda curve: _rmse(curve, opinions), default=None)


def _rmse(first: Array, second: Array) -> float:
    return float(np.sqrt(np.mean((first - second) ** 2)))


def agreement(predictions: Numbers, opinions: Numbers) -> Agreement:
    x, y = np.asarray(predictions, dtype=float), np.asarray(opinions, dtype=float)
    curve = fitted(x, y) if _vary(x, y) else None
    return Agreement(
        srocc=spearman(x, y),
        krcc=float(stats.kendalltau(x, y).statistic) if _vary(x, y) else None,
        plcc=pearson(x, y),
        rmse=_rmse(x, y),
        plcc_fitted=None if curve is None else pearson(curve, y),
        rmse_fitted=None if curve is None else _rmse(curve, y),
    )
