"""pytorch_steps.py NETWORK BATCH FRAMES STEPS SETTING: prints the median seconds of a PyTorch training step.

NETWORK is "tutorial", "whisper-base" or the width of a DeepSpeech. SETTING is fp32 or bf16, perhaps followed by
"-compiled". As in letter-benchmark, a step is forward, CTC, backward and update on random inputs, there is one thread,
and the first step is not timed.
"""

import statistics
import sys
import time

import torch
from torch import nn

LABELS = 29


class Tutorial(nn.Module):
    features = 40

    def __init__(self):
        super().__init__()
        layers = [nn.Conv1d(self.features, 256, 8, stride=2, padding=3), nn.ReLU()]
        for _ in range(7):
            layers += [nn.Conv1d(256, 256, 8, padding=4), nn.ReLU()]
        self.convolutions = nn.Sequential(*layers)
        self.top = nn.Sequential(nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, LABELS))

    def forward(self, x):
        return self.top(self.convolutions(x).permute(2, 0, 1))


class DeepSpeech(nn.Module):
    features = 26 * 19  # Already spliced, which spares PyTorch that work.

    def __init__(self, width):
        super().__init__()

        def dense(inputs):
            return nn.Linear(inputs, width), nn.Hardtanh(0, 20)

        self.bottom = nn.Sequential(*dense(self.features), *dense(width), *dense(width))
        self.lstm = nn.LSTM(width, width)
        self.top = nn.Sequential(*dense(width), nn.Linear(width, LABELS))

    def forward(self, x):
        return self.top(self.lstm(self.bottom(x.permute(2, 0, 1)))[0])


class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, 3 * dim))
        self.mix = nn.Linear(dim, dim)
        self.feed = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        parts = self.project(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.mix(nn.functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2))
        return x + self.feed(x)


class WhisperEncoder(nn.Module):
    features, dim = 80, 512

    def __init__(self):
        super().__init__()
        convolutions = nn.Conv1d(self.features, self.dim, 3, padding=1), nn.Conv1d(self.dim, self.dim, 3, 2, 1)
        self.bottom = nn.Sequential(convolutions[0], nn.GELU(), convolutions[1], nn.GELU())
        self.register_buffer("positions", torch.rand(1500, self.dim))
        blocks = (Block(self.dim, 8) for _ in range(6))
        self.top = nn.Sequential(*blocks, nn.LayerNorm(self.dim), nn.Linear(self.dim, LABELS))

    def forward(self, x):
        x = self.bottom(x).transpose(1, 2)
        return self.top(x + self.positions[: x.shape[1]]).transpose(0, 1)


def make_network(name):
    return DeepSpeech(int(name)) if name.isdigit() else {"tutorial": Tutorial, "whisper-base": WhisperEncoder}[name]()


def make_optimizer(name, network):
    kind = {"tutorial": torch.optim.SGD, "whisper-base": torch.optim.AdamW}.get(name, torch.optim.Adam)
    return kind(network.parameters(), lr=1e-5, fused=True)


def ctc_loss(scores):
    frames, batch = scores.shape[:2]
    target = torch.arange(frames // 3 + 1, device=scores.device) % (LABELS - 1)
    lengths = [frames] * batch, [len(target)] * batch
    return nn.functional.ctc_loss(scores.float().log_softmax(2), target.repeat(batch), *lengths, LABELS - 1)


def main(name, batch, frames, steps, setting):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network = make_network(name)
    optimizer = make_optimizer(name, network)
    forward = torch.compile(network) if setting.endswith("-compiled") else network
    x = torch.rand(batch, network.features, frames)
    cpu, wall = [], []
    for _ in range(steps + 1):
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=setting.startswith("bf16")):
            scores = forward(x)
        ctc_loss(scores).backward()
        optimizer.step()
        cpu.append(time.process_time() - cpu_start)
        wall.append(time.perf_counter() - wall_start)
    print("parameters", sum(p.numel() for p in network.parameters()))
    print(f"cpu-seconds-per-step {statistics.median(cpu[1:]):.3f}")
    print(f"wall-seconds-per-step {statistics.median(wall[1:]):.3f}")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:5]), sys.argv[5])
