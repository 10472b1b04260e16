"""Compares our features, encoder outputs, scores and training with those of transformers.

Usage: transformers_twin.py PROBES [MODEL...]. Without models it makes a tiny random one of each variant.
"""

import copy
import json
import pathlib
import shutil
import struct
import subprocess
import sys
import wave

import numpy as np
import safetensors.torch
import torch
import transformers as hf

TOLERANCE = 1e-3
PROBES = pathlib.Path(sys.argv[1])


def run(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def matrices(archive):
    found = {}
    while archive:
        key, archive = archive.split(b" \0BFM ", 1)
        _, rows, _, cols = struct.unpack("<bibi", archive[:10])
        found[key.decode()] = np.frombuffer(archive, "<f4", rows * cols, 10).reshape(rows, cols)
        archive = archive[10 + 4 * rows * cols :]
    return found


def agree(what, ours, theirs):
    theirs = np.asarray(theirs)
    assert ours.shape == theirs.shape, (what, ours.shape, theirs.shape)
    distance = np.abs(ours - theirs).max()
    print(f"{what}: {distance:.1e} of {np.abs(theirs).max():.1f}")
    assert distance < TOLERANCE, what


def make_audio():
    """Some gliding tones in noise, unless there is a clip.wav already."""
    if not pathlib.Path("clip.wav").exists():
        time = np.arange(27001) / 16000
        signal = sum(np.sin(2 * np.pi * hertz * time * (1 + time / 9)) for hertz in (140, 700, 2100))
        signal = 3000 * signal * np.sin(7 * time) + np.random.default_rng(1).normal(0, 200, len(time))
        # Training joins features, where transformers pads the audio; only a sound that is cut off would show it.
        signal[-600:] = 0
        with wave.open("clip.wav", "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(signal.astype("<i2").tobytes())
    pathlib.Path("data").mkdir(exist_ok=True)
    pathlib.Path("data/wav.scp").write_text("clip clip.wav\n")
    pathlib.Path("data/utt2spk").write_text("clip clip\n")
    with wave.open("clip.wav") as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32) / 32768


def compare_layers(name, outputs):
    for layer, theirs in (
        (0, outputs.hidden_states[0]),
        (1, outputs.hidden_states[1]),
        (-1, outputs.last_hidden_state),
    ):
        ours = matrices(run("compute-encoder-feats", f"--layer={layer}", name, "scp:data/wav.scp", "ark:-"))["clip"]
        assert abs(len(ours) - len(AUDIO) / 320) < 2
        agree(f"{name} layer {layer}", ours, theirs[0, : len(ours)])


def train_ours(initial, text, optimizer, rate, steps, precision="fp32"):
    pathlib.Path("data/text").write_text(f"clip {text}\n")
    shutil.rmtree("exp", ignore_errors=True)
    run(
        "letter-train",
        f"--precision={precision}",
        f"--optimizer={optimizer}",
        f"--learning-rate={rate}",
        f"--epochs={steps}",
        initial,
        "data",
        "",
        "exp",
    )


def train_theirs(model, loss_of, optimizer, rate, steps):
    model = copy.deepcopy(model)
    descent = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[optimizer](model.parameters(), rate)
    with torch.enable_grad():
        for _ in range(steps):
            descent.zero_grad()
            loss_of(model).backward()
            descent.step()
    return model


def agree_in_loss(name, first, ours, theirs):
    print(f"{name} loss: from {first:.5f} to {ours:.5f}, and theirs to {theirs:.5f}")
    assert theirs < 0.9 * first and abs(ours / theirs - 1) < 0.01


def agree_in_change(what, ours, theirs):
    distance = float((ours - theirs).norm() / theirs.norm())
    print(f"{what}: {distance:.1e} of its norm")
    assert distance < TOLERANCE, what


def compare_whisper_training(name, model, features):
    """A step of SGD shows the gradient. Our models come back through jebena export."""
    if name == "v3":
        text, tokens = "AB C", [51, 55, 49, 0, 1, 49, 2, 50]
    else:
        text = "Hallo, wereld."
        tokens = hf.AutoTokenizer.from_pretrained(name, language="nl", task="transcribe").encode(" " + text)
    tokens = torch.tensor([tokens])
    model.model.decoder.embed_tokens.requires_grad_(False)
    model.model.encoder.embed_positions.requires_grad_(False)
    run(
        "letter-init", f"--pretrained={name}", "--head=whisper", f"--language={'en' if name == 'v3' else 'nl'}", "0.mdl"
    )

    def loss_of(some):
        return torch.nn.functional.cross_entropy(
            some(features, decoder_input_ids=tokens[:, :-1]).logits[0], tokens[0, 1:]
        )

    def rounded_loss_of(some):
        with torch.autocast("cpu", torch.bfloat16):
            return loss_of(some)

    def both(*settings, rounded=False):
        train_ours("0.mdl", text, *settings, "bf16" if rounded else "fp32")
        run("jebena-export", "--format=huggingface", "exp", "exported")
        ours = hf.WhisperForConditionalGeneration.from_pretrained("exported", dtype=torch.float32)
        return ours, train_theirs(model, rounded_loss_of if rounded else loss_of, *settings)

    def gradients(rounded):
        flat = torch.nn.utils.parameters_to_vector
        return [flat(some.parameters()) - flat(model.parameters()) for some in both("sgd", 1, 1, rounded=rounded)]

    ours, exact = gradients(False)
    agree_in_change(f"{name} gradient", ours, exact)
    our_error, their_error = (float((some - exact).norm() / exact.norm()) for some in gradients(True))
    print(f"{name} gradient in bf16: {our_error:.1e} of its norm, and autocast's {their_error:.1e}")
    assert TOLERANCE / 10 < our_error < 2 * their_error
    agree_in_loss(name, loss_of(model), *map(loss_of, both("adam", 1e-3 if name == "v3" else 1e-6, 20)))


def compare_ctc_training(name, model, samples, order):
    model.freeze_feature_encoder()
    torch.nn.utils.parametrize.remove_parametrizations(model.base_model.encoder.pos_conv_embed.conv, "weight")
    model.base_model.encoder.pos_conv_embed.conv.weight = torch.nn.Parameter(
        model.base_model.encoder.pos_conv_embed.conv.weight
    )

    def scores_of(some):
        return some(samples).logits[0][:, order]

    def loss_of(scores):
        target = torch.tensor([0, 2, 2, 1, 3])
        return torch.nn.functional.ctc_loss(scores.log_softmax(1), target, [len(scores)], [5], blank=4, reduction="sum")

    def both(*settings):
        train_ours("bundle/am/final.mdl", "abb c", *settings)
        ours = matrices(run("letter-compute", "exp/final.mdl", "data", "ark:-"))["clip"]
        return torch.tensor(ours), scores_of(train_theirs(model, lambda some: loss_of(scores_of(some)), *settings))

    agree_in_change(f"{name} scores after a step", *(scores - scores_of(model) for scores in both("sgd", 1e-3, 1)))
    agree_in_loss(name, loss_of(scores_of(model)), *map(loss_of, both("adam", 1e-3, 20)))


def compare_whisper(name):
    model = hf.WhisperForConditionalGeneration.from_pretrained(name, dtype=torch.float32)
    extractor = hf.WhisperFeatureExtractor.from_pretrained(name)
    features = extractor(AUDIO, sampling_rate=16000, return_tensors="pt").input_features
    outputs = model.model.encoder(features, output_hidden_states=True)
    compare_layers(name, outputs)
    start = model.generation_config.decoder_start_token_id
    tokens = [start, start + 1, 20, 7, 7, 31, 13]
    text = "" if pathlib.Path(name).is_dir() else " Zo'n 1234,5 café's:  ɛyɛ… 你好, we'll [see] مرحبا 🙂"
    ours = matrices(run(PROBES / "whisper-probe", name, "clip.wav", ",".join(map(str, tokens)), text, "ark:-"))
    if text:
        assert list(ours["tokens"][0]) == hf.AutoTokenizer.from_pretrained(name).encode(text, add_special_tokens=False)
    agree(f"{name} features", ours["features"], features[0].T)
    scores = model(encoder_outputs=outputs, decoder_input_ids=torch.tensor([tokens])).logits[0]
    agree(f"{name} scores", ours["scores"], scores)
    if name in ("v3", "openai/whisper-tiny"):
        compare_whisper_training(name, model, features)


def compare_ctc(name, language=None):
    # In single precision, its scores of real speech are themselves 2.6e-3 from these.
    model = hf.AutoModelForCTC.from_pretrained(name, dtype=torch.float64)
    extractor = hf.Wav2Vec2FeatureExtractor.from_pretrained(name)
    samples = extractor(AUDIO, sampling_rate=16000, return_tensors="pt").input_values.double()
    compare_layers(name, model.base_model(samples, output_hidden_states=True))
    if language:
        model.load_adapter(language)
    run("jebena-import", *([f"--language={language}"] if language else []), name, "bundle")
    scores, blank = model(samples).logits[0], model.config.pad_token_id
    order = [row for row in range(scores.shape[1]) if row != blank] + [blank]
    ours = matrices(run("letter-compute", "bundle/am/final.mdl", "data", "ark:-"))["clip"]
    agree(f"{name} scores", ours, scores[:, order])
    if name in ("base", "xls-r"):
        compare_ctc_training(name, model, samples, order)


def shake(model):
    """Biases and gains start at 0 and 1, where a mix-up would not show."""
    for parameter in model.parameters():
        parameter.add_(torch.randn_like(parameter) * (0.2 if parameter.dim() == 1 else 0.05))
    return model


def make_whisper(name, filters, dtype, shard):
    sizes = {
        f"{part}_{key}": size
        for part in ("encoder", "decoder")
        for key, size in (("layers", 2), ("attention_heads", 3), ("ffn_dim", 40))
    }
    ids = {"eos_token_id": 50, "pad_token_id": 50, "bos_token_id": 50, "decoder_start_token_id": 51}
    config = hf.WhisperConfig(
        vocab_size=60, d_model=24, num_mel_bins=filters, begin_suppress_tokens=None, **sizes, **ids
    )
    shake(hf.WhisperForConditionalGeneration(config)).to(dtype).save_pretrained(name, max_shard_size=shard)
    hf.WhisperFeatureExtractor(feature_size=filters).save_pretrained(name)
    pathlib.Path(name, "generation_config.json").write_text(json.dumps(ids | {"no_timestamps_token_id": 55}))
    pathlib.Path(name, "vocab.json").write_text(json.dumps({chr(0x41 + i): i for i in range(49)} | {"\u0120": 49}))
    pathlib.Path(name, "merges.txt").write_text("#version: 0.2\n")


def make_ctc(name, kind, normalize=True, **settings):
    config = kind.config_class(
        hidden_size=24,
        num_hidden_layers=2,
        num_attention_heads=3,
        intermediate_size=40,
        conv_dim=[8] * 7,
        num_conv_pos_embedding_groups=4,
        vocab_size=5,
        pad_token_id=2,
        **settings,
    )
    model = shake(kind(config))
    model.save_pretrained(name)
    hf.Wav2Vec2FeatureExtractor(do_normalize=normalize).save_pretrained(name)
    vocabulary = {"a": 0, "|": 1, "<pad>": 2, "b": 3, "c": 4}
    if "adapter_attn_dim" in settings:
        own = {key: value + 0.1 * torch.randn_like(value) for key, value in model._get_adapters().items()}
        own |= {"lm_head.weight": torch.randn(6, 24), "lm_head.bias": torch.randn(6)}
        safetensors.torch.save_file(own, f"{name}/adapter.nld.safetensors")
        vocabulary = {"eng": vocabulary, "nld": vocabulary | {"d": 5}}
    pathlib.Path(name, "vocab.json").write_text(json.dumps(vocabulary))


torch.manual_seed(1)
torch.set_grad_enabled(False)
hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()
AUDIO = make_audio()
for real in sys.argv[2:]:
    (compare_whisper if "whisper" in real else compare_ctc)(real)
if not sys.argv[2:]:
    make_whisper("shards", 80, torch.float16, "40KB")
    assert pathlib.Path("shards/model.safetensors.index.json").exists()
    make_whisper("v3", 128, torch.bfloat16, "1GB")
    stable = {"feat_extract_norm": "layer", "conv_bias": True, "do_stable_layer_norm": True}
    make_ctc("base", hf.Wav2Vec2ForCTC)
    make_ctc("xls-r", hf.Wav2Vec2ForCTC, num_conv_pos_embeddings=15, **stable)
    make_ctc("mms", hf.Wav2Vec2ForCTC, adapter_attn_dim=4, **stable)
    make_ctc("hubert", hf.HubertForCTC, normalize=False, feat_proj_layer_norm=False)
    for folder in ("shards", "v3"):
        compare_whisper(folder)
    for folder in ("base", "xls-r", "hubert"):
        compare_ctc(folder)
    compare_ctc("mms", "nld")
