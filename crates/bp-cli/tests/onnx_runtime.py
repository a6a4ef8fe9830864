"""Runs an exported model on a CSV file in ONNX Runtime, and prints each output as JSON."""

import csv
import json
import sys

import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1])
columns = session.get_modelmeta().custom_metadata_map
with open(sys.argv[2], newline="", encoding="utf-8") as file:
    rows = list(csv.DictReader(file))
feed = {}
for tensor in session.get_inputs():
    names = json.loads(columns[tensor.name])
    cells = np.array([[row[name] for name in names] for row in rows])
    if tensor.name != "texts":
        kind = np.float64 if tensor.type == "tensor(double)" else np.float32
        cells = np.where(cells == "", "nan", cells).astype(kind)
    feed[tensor.name] = cells
outputs = zip(session.get_outputs(), session.run(None, feed), strict=True)
print(json.dumps({tensor.name: values.tolist() for tensor, values in outputs}))
