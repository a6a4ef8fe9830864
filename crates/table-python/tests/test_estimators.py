import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from bp_table import BPClassifier, BPRegressor, load

ROOT = Path(__file__).parents[3]
# The checks fit each estimator about a hundred times, so the defaults are checked only on request.
SETTINGS = {} if os.environ.get("CHECK_DEFAULTS") else {"hidden_layer_sizes": (16,), "epochs": 60}


@pytest.mark.parametrize("kind", [BPClassifier, BPRegressor])
def test_scikit_learn_accepts_the_estimator(kind):
    check_estimator(kind(**SETTINGS))


def test_a_grid_search_over_a_pipeline_finds_that_a_curve_needs_hidden_units():
    inputs = np.random.default_rng(0).uniform(-2, 2, (150, 2))
    pipeline = make_pipeline(StandardScaler(), BPRegressor(epochs=100))
    search = GridSearchCV(pipeline, {"bpregressor__hidden_layer_sizes": [(), (16,)]}, cv=3)
    search.fit(inputs, inputs[:, 0] * inputs[:, 1])
    assert search.best_params_ == {"bpregressor__hidden_layer_sizes": (16,)}
    assert search.best_score_ > 0.9


def test_a_frame_with_text_and_gaps_survives_a_file_and_a_pickle(tmp_path):
    training, test = (pd.read_csv(ROOT / f"fixtures/tables/{n}.csv") for n in ("train", "test"))
    training.loc[0, "width"] = training.loc[1, "skin"] = None
    fitted = BPClassifier().fit(training.drop(columns="class"), training["class"])
    inputs = test.drop(columns="class")
    assert fitted.score(inputs, test["class"]) > 0.95
    fitted.save(tmp_path / "fruit.bp")
    for copy in (load(tmp_path / "fruit.bp"), pickle.loads(pickle.dumps(fitted))):
        assert list(copy.classes_) == ["apple", "lemon", "pear"]
        np.testing.assert_array_equal(copy.predict_proba(inputs), fitted.predict_proba(inputs))


def test_a_model_of_the_first_release_gives_its_answers():
    fixtures = ROOT / "crates/bp-table/tests/fixtures"
    model = load(fixtures / "table-perceptron-v1.model")
    rows = pd.read_csv(fixtures / "rows.csv")[model.feature_names_in_]
    assert list(model.predict(rows)) == ["small"] * 4 + ["大"] * 4


def test_mistakes_are_named():
    inputs = [[0], [1], [2]]
    with pytest.raises(ValueError, match="the rule must be one of"):
        BPRegressor(rule="newton").fit(inputs, [1, 2, 3])
    with pytest.raises(ValueError, match="differ only in case"):
        BPClassifier(epochs=1).fit(inputs, ["yes", "Yes", "no"])
    with pytest.raises(ValueError, match="not a model file"):
        load(__file__)
