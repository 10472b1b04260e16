"""Repeats in PyTorch what egs/finetune did with --head ctc on Whisper, and prints the greedy error rates.

Usage: pytorch_finetune.py MODEL WORK. The data and the settings are those of the finished run in WORK. The draws
of the head, the batches and the masks are PyTorch's own.
"""

import copy
import math
import pathlib
import random
import re
import subprocess
import sys
import time

import numpy as np
import torch
import transformers as hf
from edit_distance import distance
from torch.nn import functional

NAME, WORK = sys.argv[1], pathlib.Path(sys.argv[2])
COMMAND = (WORK / "exp/finetune/log/train.log").read_text().splitlines()[0]
LETTERS = [line for line in (WORK / "data/local/letters/alphabet.txt").read_text().splitlines() if line[0] != "#"]
BUCKET_BATCHES, HEAD_RATE_FACTOR = 8, 10


def setting(name):
    return float(re.findall(f"--{name}=(\\S+)", COMMAND)[-1])


def read_set(name):
    extractor = hf.WhisperFeatureExtractor.from_pretrained(NAME)
    files, texts = (
        dict(line.partition(" ")[::2] for line in (WORK / "data" / name / table).read_text().splitlines())
        for table in ("wav.scp", "text")
    )
    clips = []
    for key, file in files.items():
        decode = ["ffmpeg", "-v", "error", "-i", file, "-ac", "1", "-ar", "16000", "-f", "s16le", "-"]
        audio = np.frombuffer(subprocess.check_output(decode), "<i2") / np.float32(32768)
        features = extractor(audio, sampling_rate=16000, padding="do_not_pad").input_features[0]
        clips.append((torch.tensor(features), texts[key]))
    return sorted(clips, key=lambda clip: clip[0].shape[1])


class Letters(torch.nn.Module):
    """The clips of a batch lie end to end, so nothing is padded."""

    def __init__(self):
        super().__init__()
        self.encoder = hf.WhisperModel.from_pretrained(NAME, dtype=torch.float32).encoder
        self.encoder.embed_positions.requires_grad_(False)
        self.head = torch.nn.Linear(self.encoder.config.d_model, len(LETTERS) + 1)

    def forward(self, clips):
        e = self.encoder
        clips = [functional.gelu(e.conv2(functional.gelu(e.conv1(clip)))).T for clip in clips]
        lengths = [len(clip) for clip in clips]
        x = torch.cat([clip + e.embed_positions.weight[: len(clip)] for clip in clips])
        for block in e.layers:
            own, y = block.self_attn, block.self_attn_layer_norm(x)
            parts = [
                project(y).view(1, len(y), own.num_heads, -1).transpose(1, 2).split(lengths, 2)
                for project in (own.q_proj, own.k_proj, own.v_proj)
            ]
            y = torch.cat([functional.scaled_dot_product_attention(*clip) for clip in zip(*parts, strict=True)], 2)
            x = x + own.out_proj(y[0].transpose(0, 1).flatten(1))
            x = x + block.fc2(functional.gelu(block.fc1(block.final_layer_norm(x))))
        return self.head(e.layer_norm(x)).log_softmax(1).split(lengths)


def augmented(features):
    frames = round(features.shape[1] / random.uniform(0.9, 1.1))
    features = functional.interpolate(features[None], frames, mode="linear")[0]
    for along, widest in ((features.T, 12), (features, 12), (features, 12)):
        width = min(random.randint(0, widest), len(along))
        first = random.randint(0, len(along) - width)
        along[first : first + width] = 0
    return features


def batches_of(clips, size):
    batches = []
    for first in range(0, len(clips), size * BUCKET_BATCHES):
        bucket = clips[first : first + size * BUCKET_BATCHES]
        random.shuffle(bucket)
        batches += [bucket[i : i + size] for i in range(0, len(bucket), size)]
    random.shuffle(batches)
    return batches


def loss_of(scores, text):
    target = torch.tensor([LETTERS.index(letter) for letter in text], dtype=torch.long)
    loss = functional.ctc_loss(scores, target, [len(scores)], [len(text)], len(LETTERS), "sum", zero_infinity=True)
    return loss / max(len(text), 1)


@torch.no_grad()
def error_rates(model, clips):
    """Of characters, with the spaces and without, and of words."""
    pairs = []
    for features, text in clips:
        labels = model([features])[0].argmax(1).unique_consecutive()
        pairs.append((text.split(), "".join(LETTERS[label] for label in labels if label < len(LETTERS)).split()))
    return [
        round(100 * sum(distance(unit(a), unit(b)) for a, b in pairs) / sum(len(unit(a)) for a, _ in pairs), 2)
        for unit in (" ".join, "".join, list)
    ]


def train(model, clips, tune):
    size, epochs, warmup = (int(setting(name)) for name in ("batch-size", "epochs", "warmup-updates"))
    rate, total = setting("learning-rate"), epochs * len(batches_of(clips, size))
    groups = [
        {"params": model.encoder.parameters()},
        {"params": model.head.parameters(), "lr": HEAD_RATE_FACTOR * rate},
    ]
    descent = torch.optim.AdamW(groups, rate, (0.9, setting("beta2")), weight_decay=setting("weight-decay"), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        descent,
        lambda n: (n + 1) / warmup if n < warmup else (1 + math.cos(math.pi * (n - warmup) / (total - 1 - warmup))) / 2,
    )
    best, least = None, math.inf
    for epoch in range(epochs):
        for batch in batches_of(clips, size):
            descent.zero_grad()
            scores = model([augmented(features) for features, _ in batch])
            (sum(loss_of(some, text) for some, (_, text) in zip(scores, batch, strict=True)) / len(batch)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), setting("max-grad-norm"))
            descent.step()
            schedule.step()
        rates = error_rates(model, tune)
        print(f"epoch {epoch + 1}: tune {rates}, {time.process_time():.0f} CPU s", flush=True)
        if rates[0] < least:
            best, least = copy.deepcopy(model), rates[0]
    return best


torch.set_num_threads(1)
torch.manual_seed(0)
random.seed(0)
trained = train(Letters(), read_set("train"), read_set("tune"))
print("test: CER {}, without spaces {}, WER {}".format(*error_rates(trained, read_set("test"))))
