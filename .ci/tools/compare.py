"""Fails unless two runs of the reader agree: compare.py NAME EXPECTED.jsonl FOUND.jsonl

Corners come from the nets by exact arithmetic, so a kernel that is wrong in one bit soon moves them.
Confidences go through each system's own `exp`, and may differ in their last digits.
"""

import json
import sys
from pathlib import Path


def load(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def answers(record):
    groups = record["plates"], record["refused"]
    return [sorted((plate["text"], plate["corners"]) for plate in plates) for plates in groups]


name, expected, found = sys.argv[1], load(sys.argv[2]), load(sys.argv[3])
plates = sum(len(record["plates"]) for record in expected)
if len(found) != len(expected) or not plates:
    sys.exit(f"FAILED: {name}: {len(found)} records for {len(expected)}, with {plates} plates")
differing = [(ours, theirs) for ours, theirs in zip(expected, found) if answers(ours) != answers(theirs)]
for ours, theirs in differing:
    print(ours["file"], answers(ours), answers(theirs), sep="\n  ")
if differing:
    sys.exit(f"FAILED: {name}: {len(differing)} of {len(found)} photos differ")
print(f"{name}: the same texts and corners in {len(found)} photos, with {plates} plates")
