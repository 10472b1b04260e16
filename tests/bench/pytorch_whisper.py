"""pytorch_whisper.py FOLDER "PRECISION..." WINDOWS...: prints the milliseconds of fine-tuning Whisper-small on a GPU.

The model has random weights, and is left in FOLDER for letter-benchmark. As there, every layer learns, a window has 50
to 150 tokens, and the gradient is clipped. PyTorch gets fused attention and AdamW, and inputs that are on the GPU.
"""

import functools
import json
import pathlib
import random
import statistics
import sys

import torch
import transformers as hf
from pytorch_gpu import milliseconds

TOKENS, END, IGNORED = 51865, 50257, -100


def make_model(folder: pathlib.Path) -> torch.nn.Module:
    config = hf.WhisperConfig(vocab_size=TOKENS, d_model=768, use_cache=False)
    for side in "encoder", "decoder":
        config.update({f"{side}_layers": 12, f"{side}_attention_heads": 12, f"{side}_ffn_dim": 3072})
    model = hf.WhisperForConditionalGeneration(config)
    model.save_pretrained(folder)
    steering = {"eos_token_id": END, "decoder_start_token_id": END + 1, "no_timestamps_token_id": END + 3}
    files = {
        "generation_config": steering,
        "vocab": {f"t{token}": token for token in range(END)},
        "tokenizer": {"model": {"merges": []}},
        "preprocessor_config": {"sampling_rate": 16000},
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return model


def step(model: torch.nn.Module, optimizer: torch.optim.Optimizer, features: torch.Tensor, in_bf16: bool) -> None:
    lengths = torch.tensor([random.randrange(50, 150) for _ in features])
    labels = torch.arange(int(lengths.max())).repeat(len(features), 1)
    labels[labels >= lengths[:, None]] = IGNORED
    optimizer.zero_grad()
    with torch.autocast("cuda", torch.bfloat16, enabled=in_bf16):
        loss = model(features, labels=labels.to(features.device, non_blocking=True)).loss
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimizer.step()


def main(folder: str, precisions: list[str], batches: list[str]) -> None:
    model = make_model(pathlib.Path(folder)).cuda().train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)
    # cuDNN's attention would make a plan for each new length.
    torch.backends.cuda.enable_cudnn_sdp(False)
    for precision in precisions:
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision != "fp32"
        for windows in batches:
            features = torch.rand(int(windows), 80, 3000, device="cuda")
            one = functools.partial(step, model, optimizer, features, precision == "bf16")
            milliseconds(one, 10)
            median = statistics.median(milliseconds(one, 2) for _ in range(5))
            print(f"whisper-{windows} {precision} {median:.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2].split(), sys.argv[3:])
