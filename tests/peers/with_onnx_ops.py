"""with_onnx_ops.py ARCHIVE: fails unless ONNX Runtime gives what onnx-probe wrote, within 1e-4."""

import sys

import kaldiio
import numpy as np
import onnx
import onnxruntime

numbers = dict(kaldiio.load_ark(sys.argv[1]))
names = [key.removesuffix("/output") for key in numbers if key.endswith("/output")]
errors = {}
for name in names:
    onnx.checker.check_model(f"{name}.onnx", full_check=True)
    inputs = {"input": numbers[f"{name}/input"][None]}
    if f"{name}/tokens" in numbers:
        inputs["tokens"] = numbers[f"{name}/tokens"].astype(np.int64)
    output = onnxruntime.InferenceSession(f"{name}.onnx").run(None, inputs)[0][0]
    expected = numbers[f"{name}/output"]
    errors[name] = np.abs(output - expected).max() if output.shape == expected.shape else np.inf
wrong = {name: error for name, error in errors.items() if not error < 1e-4}
print(f"{len(names)} graphs, which differ by at most {max(errors.values()):.2g}")
if wrong:
    sys.exit(f"these differ: {wrong}")
