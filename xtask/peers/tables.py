"""`bp train` with no flags beside scikit-learn's default MLP, and how it grows with the rows."""

import csv
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

TARGETS = {"landsat": 1, "letter": 1, "thyroid": 1, "building": 3}
SEEDS = range(3)
BP, TABLES = sys.argv[1], Path(sys.argv[2])


def measure(*arguments: object) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of one run of bp."""
    quiet = subprocess.DEVNULL
    child = subprocess.Popen([BP, *map(str, arguments)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"bp {arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def growth(folder: Path) -> None:
    header, *rows = (TABLES / "letter/train.csv").read_text().splitlines(keepends=True)
    table, model = folder / "rows.csv", folder / "rows.bp"
    print("| Rows of letter | Read and set up | One epoch | Training memory | Predict | Memory |")
    print("|---|---|---|---|---|---|")
    for count in (100_000, 1_000_000):
        with table.open("w") as file:
            file.write(header)
            file.writelines(itertools.islice(itertools.cycle(rows), count))
        short, _ = measure("train", table, "--epochs", 1, "--out", model)
        long, memory = measure("train", table, "--epochs", 4, "--out", model)
        epoch, (predict, streaming) = (long - short) / 3, measure("predict", model, table)
        training = f"{short - epoch:.2f} s | {epoch:.3f} s | {memory:.0f} MB"
        print(f"| {count:,} | {training} | {predict:.2f} s | {streaming:.0f} MB or less |")


def ours(name: str, seed: int, model: Path) -> tuple[float, float]:
    flags = ["--last", TARGETS[name], "--seed", seed, "--out", model]
    seconds, _ = measure("train", TABLES / name / "train.csv", *flags)
    test = str(TABLES / name / "test.csv")
    scores = json.loads(subprocess.check_output([BP, "eval", "--json", str(model), test]))
    return scores.get("accuracy", scores.get("mse")), seconds


def theirs(name: str, seed: int) -> tuple[float, float]:
    """The default MLP on standardised inputs, on one thread. Only the fit is timed."""
    # Imported late, because a child's peak memory starts from that of this process.
    import numpy as np
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    is_classes, parts = TARGETS[name] == 1, []
    for file in ("train.csv", "test.csv"):
        cells = np.array(list(csv.reader((TABLES / name / file).read_text().splitlines()))[1:])
        inputs, targets = np.hsplit(cells, [-TARGETS[name]])
        parts.append((inputs.astype(float), targets[:, 0] if is_classes else targets.astype(float)))
    net = (MLPClassifier if is_classes else MLPRegressor)(random_state=seed)
    pipeline, start = make_pipeline(StandardScaler(), net), time.perf_counter()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        pipeline.fit(*parts[0])
    seconds, answers, truth = (
        time.perf_counter() - start,
        pipeline.predict(parts[1][0]),
        parts[1][1],
    )
    return float(np.mean(answers == truth if is_classes else (answers - truth) ** 2)), seconds


def cells(name: str, runs: list[tuple[float, float]]) -> str:
    scores, seconds = zip(*runs, strict=True)
    form = "{:.1%}" if TARGETS[name] == 1 else "{:.5f}"
    mean, low, high = map(form.format, (statistics.mean(scores), min(scores), max(scores)))
    return f"{mean} ({low} to {high}) | {statistics.median(seconds):.2f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))
        print(f"\nTest accuracy, or MSE for building, over {len(SEEDS)} seeds.\n")
        print(
            "| Table | bp train | Its CPU time | scikit-learn | Its fit |\n|---|---|---|---|---|"
        )
        for name in TARGETS:
            bp = cells(name, [ours(name, seed, Path(folder, "model.bp")) for seed in SEEDS])
            print(f"| {name} | {bp} | {cells(name, [theirs(name, seed) for seed in SEEDS])} |")


if __name__ == "__main__":
    main()
