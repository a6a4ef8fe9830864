"""A scikit-learn classifier and regressor over the nets and the model files of `bp train`."""

from collections.abc import Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._native import Model

__all__ = ["BPClassifier", "BPRegressor", "load"]

_Column = bytes | list[str]


def _numbers(values: Any) -> bytes:
    return np.asarray(values, dtype=np.float64).tobytes()


def _frame_column(values: Any) -> _Column:
    if values.dtype.kind in "iuf":
        return _numbers(values.to_numpy(dtype=np.float64, na_value=np.nan))
    if values.dtype.kind in "Mmc":
        raise ValueError(f"column {values.name!r} is of {values.dtype}; make it numbers or text")
    return ["" if is_gap else str(cell) for cell, is_gap in zip(values, values.isna(), strict=True)]


def _place_names(count: int) -> list[str]:
    """The names that `bp` gives to the columns of a file with no header."""
    return [f"x{place + 1}" for place in range(count)]


class _Estimator(BaseEstimator):
    """With no parameter set, this trains the default of `bp train`: an average of small nets.

    `hidden_layer_sizes`, `rule` and `epochs` are `--hidden`, `--rule` and `--epochs`, and each asks
    for a single net. `n_jobs` is `--threads`, and an integer `random_state` is `--seed`.
    NaN marks a missing input. A pandas column that does not hold numbers holds categories.
    """

    model_: Model

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int | None = None,
        *,
        rule: str | None = None,
        epochs: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.rule = rule
        self.epochs = epochs
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file that `bp predict`, `bp eval` and `bp export` take."""
        check_is_fitted(self)
        self.model_.save(path)

    def _columns(self, X: Any, *, reset: bool) -> list[tuple[str, _Column]]:
        if hasattr(X, "iloc") and X.ndim == 2:
            validate_data(self, X, reset=reset, skip_check_array=True)
            columns = [_frame_column(values) for _, values in X.items()]
        else:
            X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
            columns = [_numbers(values) for values in X.T]
        names = getattr(self, "feature_names_in_", _place_names(len(columns)))
        return list(zip(names, columns, strict=True))

    def _targets(self, X: Any, y: Any, dtype: Any) -> Any:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        values = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
        check_consistent_length(X, values)
        return column_or_1d(values, warn=True)

    def _train(self, inputs: list[tuple[str, _Column]], y: Any, target: _Column) -> None:
        name = str(getattr(y, "name", None) or "y")
        while name in dict(inputs):
            name += " target"
        sizes = self.hidden_layer_sizes
        hidden = None if sizes is None else np.atleast_1d(sizes).tolist()
        # A negative number of jobs means every core, for which bp has 0.
        threads = None if self.n_jobs is None else max(self.n_jobs, 0)
        state: Any = self.random_state
        seed = (
            state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1)
        )
        columns = [*inputs, (name, target)]
        self.model_ = Model.train(columns, hidden, self.rule, self.epochs, threads, int(seed))

    def _outputs(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        width = sum(len(labels) if labels else 1 for _, labels in self.model_.targets())
        answers = np.frombuffer(self.model_.predict(columns)).reshape(-1, width)
        if len(answers) == 1:
            # A lone row takes a faster kernel that rounds differently, but scikit-learn expects
            # the same answer as in a batch.
            pair = [(name, cells * 2) for name, cells in columns]
            answers = np.frombuffer(self.model_.predict(pair), count=width).reshape(1, width)
        return answers.copy()


class BPClassifier(ClassifierMixin, _Estimator):
    __doc__ = f"Predicts a class. {_Estimator.__doc__}"

    def fit(self, X: Any, y: Any) -> Self:
        """Learns the classes `y` of the rows `X`."""
        inputs = self._columns(X, reset=True)
        classes = self._targets(X, y, dtype=None)
        check_classification_targets(classes)
        self.classes_ = np.unique(classes)
        self._train(inputs, y, [str(label) for label in classes])
        if len(set(self._class_places())) < len(self.classes_):
            raise ValueError(f"some classes differ only in case or spelling: {self.classes_}")
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`."""
        scores = self._scores(X)
        if not self.model_.has_probabilities():
            raise ValueError("a perceptron or an RBF net gives no probabilities")
        # The nets work in single precision, where a sum can miss 1 by more than callers allow.
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class."""
        likeliest = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _scores(self, X: Any) -> NDArray[np.float64]:
        return np.take(self._outputs(X), np.array(self._class_places()), axis=1)

    def _class_places(self) -> list[int | None]:
        return [self.model_.find_class(str(label)) for label in self.classes_]


class BPRegressor(RegressorMixin, _Estimator):
    __doc__ = f"Predicts a number. {_Estimator.__doc__}"

    def fit(self, X: Any, y: Any) -> Self:
        """Learns the numbers `y` of the rows `X`."""
        inputs = self._columns(X, reset=True)
        self._train(inputs, y, _numbers(self._targets(X, y, dtype=np.float64)))
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Each row's number, or a column for each target of a loaded model that has several."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def load(path: str | PathLike[str]) -> BPClassifier | BPRegressor:
    """The fitted estimator in a file from `bp train` or `save`. Its parameters are the defaults."""
    try:
        model = Model(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    estimator: BPClassifier | BPRegressor
    match [labels for _, labels in model.targets()]:
        case [list(labels)]:
            estimator = BPClassifier()
            are_whole = all(label.removeprefix("-").isdecimal() for label in labels)
            estimator.classes_ = np.unique([int(x) for x in labels] if are_whole else labels)
        case targets if not any(targets):
            estimator = BPRegressor()
        case _:
            raise ValueError(f"{path}: an estimator has one target of classes, or only numbers")
    names = [name for name, _ in model.inputs()]
    estimator.model_ = model
    estimator.n_features_in_ = len(names)
    if names != _place_names(len(names)):
        estimator.feature_names_in_ = np.array(names, dtype=object)
    return estimator
