"""pytorch_steps.py NETWORK BATCH FRAMES STEPS: prints the median seconds of a PyTorch training step.

NETWORK is "tutorial" or the width of a DeepSpeech. As in letter-benchmark, a step is forward, CTC, backward and
update on random inputs, there is one thread, and the first step is not timed.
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


def make_network(name):
    return Tutorial() if name == "tutorial" else DeepSpeech(int(name))


def ctc_loss(scores):
    frames, batch = scores.shape[:2]
    target = torch.arange(frames // 3 + 1, device=scores.device) % (LABELS - 1)
    lengths = [frames] * batch, [len(target)] * batch
    return nn.functional.ctc_loss(scores.log_softmax(2), target.repeat(batch), *lengths, LABELS - 1)


def main(name, batch, frames, steps):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network = make_network(name)
    optimizer = (torch.optim.SGD if name == "tutorial" else torch.optim.Adam)(network.parameters(), lr=1e-5)
    x = torch.rand(batch, network.features, frames)
    cpu, wall = [], []
    for _ in range(steps + 1):
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        optimizer.zero_grad()
        ctc_loss(network(x)).backward()
        optimizer.step()
        cpu.append(time.process_time() - cpu_start)
        wall.append(time.perf_counter() - wall_start)
    print("parameters", sum(p.numel() for p in network.parameters()))
    print(f"cpu-seconds-per-step {statistics.median(cpu[1:]):.3f}")
    print(f"wall-seconds-per-step {statistics.median(wall[1:]):.3f}")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
