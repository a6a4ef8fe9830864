"""`bp train` beside scikit-learn's scaled MLP and its gradient boosting, on public tables."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from public_data import MEASURED_TABLES, SPLITS, TUNING_TABLES, Table, load_table, split
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler


class Result(NamedTuple):
    # The accuracy, or the RMSE.
    score: float
    seconds: float


def text_columns(inputs: pd.DataFrame) -> list[str]:
    return list(inputs.select_dtypes(exclude="number").columns)


def mlp(table: Table, inputs: pd.DataFrame, seed: int) -> Any:
    """The default MLP, on filled and standardised numbers, one-hot text and a scaled target."""
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), text_columns(inputs)),
        remainder=make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
    )
    if table.has_classes:
        return make_pipeline(columns, MLPClassifier(random_state=seed))
    net = TransformedTargetRegressor(MLPRegressor(random_state=seed), transformer=StandardScaler())
    return make_pipeline(columns, net)


def boosting(table: Table, inputs: pd.DataFrame, seed: int) -> Any:
    """The default boosting, with its own handling of categories and gaps."""
    texts = text_columns(inputs)
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    columns = make_column_transformer((codes, texts), remainder="passthrough")
    kind = HistGradientBoostingClassifier if table.has_classes else HistGradientBoostingRegressor
    is_text = np.arange(inputs.shape[1]) < len(texts)
    return make_pipeline(columns, kind(categorical_features=is_text, random_state=seed))


def theirs(make: Any, table: Table, frame: pd.DataFrame, seed: int) -> Result:
    """Only the fit is timed."""
    training, test = split(frame, seed)
    model = make(table, training.iloc[:, :-1], seed)
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        model.fit(training.iloc[:, :-1], training[table.target])
    seconds = time.perf_counter() - start
    answers, truth = model.predict(test.iloc[:, :-1]), test[table.target].to_numpy()
    if table.has_classes:
        return Result(float(np.mean(answers == truth)), seconds)
    return Result(float(np.sqrt(np.mean((answers - truth) ** 2))), seconds)


def ours(bp: str, flags: list[str], table: Table, frame: pd.DataFrame, seed: int) -> Result:
    """The whole command is timed. It is told the task, as scikit-learn is, and nothing else."""
    with tempfile.TemporaryDirectory() as folder:
        training, test, model = (Path(folder, name) for name in ("train.csv", "test.csv", "m.bp"))
        for rows, path in zip(split(frame, seed), (training, test), strict=True):
            rows.to_csv(path, index=False)
        task = "classification" if table.has_classes else "regression"
        command = [bp, "train", str(training), "--task", task, "--out", str(model), *flags]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        report = subprocess.run(
            [bp, "eval", "--json", model, test], check=True, capture_output=True
        )
    scores = json.loads(report.stdout)
    return Result(scores["accuracy"] if table.has_classes else scores["mse"] ** 0.5, seconds)


def mean(results: list[Result]) -> Result:
    scores, seconds = zip(*results, strict=True)
    return Result(statistics.mean(scores), statistics.median(seconds))


def beats(table: Table, one: Result, other: Result) -> bool:
    """A tie is no win."""
    lead = one.score - other.score if table.has_classes else other.score - one.score
    return lead > 1e-9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bp")
    parser.add_argument("--tuning", action="store_true", help="use the tuning tables")
    options, flags = parser.parse_known_args()
    tables = TUNING_TABLES if options.tuning else MEASURED_TABLES
    print("| Table | Rows | Measure | bp | MLP | Boosting | bp, s | MLP, s | Boosting, s |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    over_mlp = over_boosting = 0
    for table in tables:
        frame = load_table(table)
        bp = mean([ours(options.bp, flags, table, frame, seed) for seed in range(SPLITS)])
        net = mean([theirs(mlp, table, frame, seed) for seed in range(SPLITS)])
        trees = mean([theirs(boosting, table, frame, seed) for seed in range(SPLITS)])
        over_mlp += beats(table, bp, net)
        over_boosting += beats(table, bp, trees)
        measure, form = ("Accuracy", "{:.2%}") if table.has_classes else ("RMSE", "{:.5g}")
        scores = [form.format(result.score) for result in (bp, net, trees)]
        times = [f"{result.seconds:.2f}" for result in (bp, net, trees)]
        cells = [table.source, f"{len(frame):,}", measure, *scores, *times]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nOf {len(tables)}, bp beats the MLP on {over_mlp} and boosting on {over_boosting}.")


if __name__ == "__main__":
    main()
