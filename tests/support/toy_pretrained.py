"""Writes a tiny model of random numbers in Hugging Face's files.

Usage: toy_pretrained.py whisper|wav2vec2 FOLDER [-TENSOR | +TENSOR | SETTING=JSON]...
"""

import json
import math
import os
import pathlib
import random
import struct
import sys

kind, folder, changes = sys.argv[1], pathlib.Path(sys.argv[2]), sys.argv[3:]
shapes = {}
width = int(os.environ.get("TOY_WIDTH", "12"))  # Of Whisper's feed-forward layers.


def layer(name, *shape, bias=True):
    shapes[name + ".weight"] = shape
    if bias:
        shapes[name + ".bias"] = shape[:1]


def attention(name, norm, key_bias):
    layer(norm, 8)
    for part in "q", "k", "v", "out":
        layer(f"{name}.{part}_proj", 8, 8, bias=key_bias or part != "k")


if kind == "whisper":
    config = {"d_model": 8, "num_mel_bins": 80, "vocab_size": 33, "max_source_positions": 150}
    config |= {"max_target_positions": 100}
    for side in "encoder", "decoder":
        config |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": width}
        at = f"model.{side}.layers.0."
        for name in ["self_attn", "encoder_attn"][: 1 + (side == "decoder")]:
            attention(at + name, at + name + "_layer_norm", False)
        layer(at + "fc1", width, 8)
        layer(at + "fc2", 8, width)
        layer(at + "final_layer_norm", 8)
        layer(f"model.{side}.layer_norm", 8)
        layer(f"model.{side}.embed_positions", 150 if side == "encoder" else 100, 8, bias=False)
    layer("model.encoder.conv1", 8, 80, 3)
    layer("model.encoder.conv2", 8, 8, 3)
    layer("model.decoder.embed_tokens", 33, 8, bias=False)
    generation = {"eos_token_id": 26, "decoder_start_token_id": 27, "no_timestamps_token_id": 32}
    generation |= {"lang_to_id": {"<|en|>": 28, "<|nl|>": 29}, "task_to_id": {"transcribe": 30}}
    files = {"generation_config": generation | {"begin_suppress_tokens": [26]}}
    letters, space = "abcdefghijkl", "\u0120"
    files["vocab"] = {piece: i for i, piece in enumerate([*letters, *(space + c for c in letters), space, "."])}
    files["tokenizer"] = {"model": {"merges": [[space, c] for c in letters]}}
else:
    config = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 12}
    config |= {"conv_dim": [6, 6], "conv_kernel": [40, 8], "conv_stride": [40, 4], "feat_extract_norm": "group"}
    config |= {"num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2, "pad_token_id": 0}
    layer("wav2vec2.feature_extractor.conv_layers.0.conv", 6, 1, 40, bias=False)
    layer("wav2vec2.feature_extractor.conv_layers.0.layer_norm", 6)
    layer("wav2vec2.feature_extractor.conv_layers.1.conv", 6, 6, 8, bias=False)
    layer("wav2vec2.feature_projection.layer_norm", 6)
    layer("wav2vec2.feature_projection.projection", 8, 6)
    layer("wav2vec2.encoder.pos_conv_embed.conv", 8, 4, 4)
    layer("wav2vec2.encoder.layer_norm", 8)
    at = "wav2vec2.encoder.layers.0."
    attention(at + "attention", at + "layer_norm", True)
    layer(at + "feed_forward.intermediate_dense", 12, 8)
    layer(at + "feed_forward.output_dense", 8, 12)
    layer(at + "final_layer_norm", 8)
    layer("lm_head", 4, 8)
    files = {"vocab": {"<pad>": 0, "|": 1, "A": 2, "B": 3}}

for change in changes:
    if "=" in change:
        config[change.split("=")[0]] = json.loads(change.split("=")[1])
    elif change[0] == "-":
        del shapes[change[1:]]
    else:
        shapes[change[1:]] = (2,)

random.seed(1)
header, data = {}, b""
for name, shape in shapes.items():
    centre = 1 if name.endswith("norm.weight") else 0
    values = b"".join(struct.pack("<f", centre + random.uniform(-0.5, 0.5)) for _ in range(math.prod(shape)))
    header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + len(values)]}
    data += values
text = json.dumps(header).encode()
folder.mkdir(parents=True, exist_ok=True)
(folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
files |= {"config": {"model_type": kind} | config, "preprocessor_config": {"sampling_rate": 16000}}
for name, content in files.items():
    (folder / f"{name}.json").write_text(json.dumps(content))
