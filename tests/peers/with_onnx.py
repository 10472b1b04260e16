"""Fails unless ONNX Runtime gives the scores of an archive, within 1e-3.

with_onnx.py MODEL SCORES FEATURES [IVECTORS]   a chain model, on archives
with_onnx.py MODEL SCORES WAV_SCP               a letter model, on features made here as docs/letters.md has them
"""

import re
import sys
from pathlib import Path

import kaldiio
import numpy as np
import onnx
import onnxruntime
import soundfile


def whisper_features(samples, filters):
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, 200, "reflect"), 400)[::160][:-1]
    power = np.abs(np.fft.rfft(frames * np.hanning(401)[:-1])) ** 2
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), filters + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    peaks = 2 / (edges[2:] - edges[:-2])
    triangles = np.array([np.interp(40 * np.arange(201), edges[i : i + 3], [0, peaks[i], 0]) for i in range(filters)])
    logs = np.log10(np.maximum(power @ triangles.T, 1e-10))
    return np.maximum(logs, logs.max() - 8) / 4 + 1


def letter_features(file, settings):
    samples = soundfile.read(file)[0]
    if settings.startswith("waveform") and settings.endswith("normalize utterance"):
        return ((samples - samples.mean()) / np.sqrt(samples.var() + 1e-7))[:, None]
    kind, *numbers, normalize = re.fullmatch(
        r"(\w+), (\d+) Hz, (\d+) ms every (\d+) ms, (\d+) filters, (\d+) cepstra, normalize (\w+)", settings
    ).groups()
    rate, window_ms, step_ms, filters, cepstra = map(int, numbers)
    if kind == "whisper":
        return whisper_features(samples, filters)
    length, size = rate * window_ms // 1000, 512
    frames = np.lib.stride_tricks.sliding_window_view(samples, length)[:: rate * step_ms // 1000]
    if kind == "deepspeech":
        frames, lowest, floor = frames * np.hanning(length + 1)[:-1], 20, 1e-12
    else:
        frames, lowest, floor = 32768 * (frames - 0.97 * np.c_[frames[:, 0], frames[:, :-1]]) * np.hamming(length), 0, 1
    mels = np.log1p(np.arange(size // 2) * rate / size / 700)
    edges = np.linspace(np.log1p(lowest / 700), np.log1p(rate / 2 / 700), filters + 2)
    triangles = np.array([np.interp(mels, edges[i : i + 3], [0, 1, 0]) for i in range(filters)])
    features = np.log(np.maximum(np.abs(np.fft.rfft(frames, size))[:, :-1] @ triangles.T, floor))
    if cepstra:
        features = features @ np.cos(np.outer(np.arange(filters) + 0.5, range(cepstra)) * np.pi / filters)
        features *= np.sqrt(2 / filters)
    return (features - features.mean()) / features.std() if normalize == "utterance" else features


model, scores, source, *ivectors = sys.argv[1:]
onnx.checker.check_model(model, full_check=True)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(model, options)
metadata = session.get_modelmeta().custom_metadata_map
if "labels" in metadata:
    files = (line.split(maxsplit=1) for line in Path(source).read_text().splitlines())
    inputs = {"input": {key: letter_features(file, metadata["features"]) for key, file in files}}
else:
    names = ["input", "ivector"][: 1 + len(ivectors)]
    inputs = {name: dict(kaldiio.load_ark(ark)) for name, ark in zip(names, [source, *ivectors], strict=True)}

differences = []
for key, ours in kaldiio.load_ark(scores):
    # The second of a batch, beside another sequence.
    batch = {name: np.float32([table[key][::-1], table[key]]) for name, table in inputs.items()}
    theirs = session.run(["output"], batch)[0][1]
    assert theirs.shape == ours.shape and ours.std() > 0.01, (key, theirs.shape, ours.shape, ours.std())
    differences.append(np.abs(theirs - ours).max())
print(f"the largest difference in {len(differences)} utterances is {np.max(differences):.2g}")
assert len(differences) == len(inputs["input"]) and np.max(differences) < 1e-3
