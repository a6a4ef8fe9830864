"""Bayesian regularisation and evolved first weights, beside plain training and more starts."""

import statistics
import sys

from accuracy import mean, ours
from public_data import SPLITS, TUNING_TABLES, load_table

NAMES = ("Carseats", "Boston", "College", "car_prices")
SEEDS = range(2)
WAYS = [
    "--rule lm",
    "--rule lm --init ga",
    "--rule lm --init pso",
    "--rule lm --starts 3",
    "--rule br",
]


def main() -> None:
    tables = [table for table in TUNING_TABLES if table.source.endswith(NAMES)]
    frames = [load_table(table) for table in tables]
    print(f"| Flags | {' | '.join(table.source for table in tables)} | Seconds |")
    print("|---|" + "--:|" * (len(tables) + 1))
    for way in WAYS:
        runs = [
            ([*way.split(), "--hidden", "8", "--seed", str(seed)], split)
            for seed in SEEDS
            for split in range(SPLITS)
        ]
        results = [
            mean([ours(sys.argv[1], flags, table, frame, split) for flags, split in runs])
            for table, frame in zip(tables, frames, strict=True)
        ]
        scores = " | ".join(f"{result.score:.4g}" for result in results)
        seconds = statistics.mean(result.seconds for result in results)
        print(f"| `{way}` | {scores} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
