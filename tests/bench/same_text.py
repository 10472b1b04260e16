"""same_text.py MODEL DATA: the share of words in which our greedy text differs from that of transformers.

DATA is a data directory of English clips, whose wav.scp names files. Our programs must be on the PATH.
"""

import pathlib
import subprocess
import sys
import tempfile

import numpy as np
import torch
import transformers as hf
from edit_distance import distance

name, data = sys.argv[1:]
files = [line.split(maxsplit=1)[1] for line in pathlib.Path(data, "wav.scp").read_text().splitlines()]
is_whisper = hf.AutoConfig.from_pretrained(name).model_type == "whisper"
processor = hf.AutoProcessor.from_pretrained(name)
model = (hf.WhisperForConditionalGeneration if is_whisper else hf.AutoModelForCTC).from_pretrained(name)
torch.set_num_threads(1)


@torch.no_grad()
def theirs(file):
    wav = subprocess.check_output(["wav-copy", "--print-args=false", file, "-"], stderr=subprocess.DEVNULL)
    inputs = processor(np.frombuffer(wav[44:], "<i2") / np.float32(32768), sampling_rate=16000, return_tensors="pt")
    if is_whisper:
        tokens = model.generate(inputs.input_features, language="en", task="transcribe")[0]
        return processor.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    return processor.decode(model(inputs.input_values).logits[0].argmax(1))


with tempfile.TemporaryDirectory() as folder:
    subprocess.check_call(["jebena-import", *(["--language=en"] if is_whisper else []), name, f"{folder}/model"])
    lines = subprocess.check_output(["jebena-transcribe", "--num-threads=1", f"{folder}/model", *files], text=True)
words = errors = 0
for line in lines.splitlines():
    file, ours = line.split("\t")
    expected = theirs(file).split()
    words, errors = words + len(expected), errors + distance(expected, ours.split())
    if expected != ours.split():
        print(f"{file}\n  theirs: {' '.join(expected)}\n  ours:   {ours}", flush=True)
print(f"{name}: {errors} of {words} words differ, in {len(files)} clips")
