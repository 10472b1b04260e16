"""pytorch_gpu.py "PRECISION..." NETWORK:BATCH:FRAMES...: prints the milliseconds of PyTorch's steps on a GPU.

NETWORK is "tdnnf", or one of pytorch_steps.py. PyTorch gets cuDNN's autotuning, fused optimisers and inputs that are
already on the GPU, and never waits for a loss. It has no LF-MMI, so the TDNN-F's outputs get cross-entropy.
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch
from pytorch_steps import ctc_loss, make_network
from torch import nn

PDFS = 3280


class Factored(nn.Module):
    def __init__(self, taps: int) -> None:
        super().__init__()
        self.cut = taps - 1
        self.body = nn.Sequential(
            nn.Conv1d(768, 96, taps, bias=False), nn.Conv1d(96, 768, taps), nn.ReLU(), nn.BatchNorm1d(768, affine=False)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.body(x).add(x[:, :, self.cut : x.shape[2] - self.cut], alpha=0.66)


class Tdnnf(nn.Module):
    """The chain benchmark's network. From its fifth layer on, only every third frame is computed."""

    features, context = 40, 2 * (1 + 3 + 8 * 3)

    def __init__(self) -> None:
        super().__init__()

        def dense(inputs: int, outputs: int, taps: int = 1) -> list[nn.Module]:
            return [nn.Conv1d(inputs, outputs, taps), nn.ReLU(), nn.BatchNorm1d(outputs, affine=False)]

        def head() -> nn.Module:
            small = [nn.Conv1d(768, 192, 1, bias=False), nn.BatchNorm1d(192, affine=False)]
            return nn.Sequential(*dense(192, 768), *small, nn.Conv1d(192, PDFS, 1))

        self.bottom = nn.Sequential(*dense(self.features, 768, 3), *(Factored(2) for _ in range(3)))
        self.top = nn.Sequential(Factored(1), *(Factored(2) for _ in range(8)), nn.Conv1d(768, 192, 1, bias=False))
        self.heads = nn.ModuleList([head(), head()])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        shared = self.top(self.bottom(x)[:, :, ::3])
        target = torch.zeros_like(shared[:, 0], dtype=torch.long)
        return torch.stack([nn.functional.cross_entropy(head(shared), target) for head in self.heads]).sum()


def make_step(name: str, batch: int, frames: int, precision: str) -> Callable[[], None]:
    network = (Tdnnf() if name == "tdnnf" else make_network(name)).cuda()
    optimizer = (torch.optim.Adam if name.isdigit() else torch.optim.SGD)(network.parameters(), lr=1e-5, fused=True)
    x = torch.rand(batch, network.features, frames + getattr(network, "context", 0), device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=precision == "bf16"):
            loss = network(x) if name == "tdnnf" else ctc_loss(network(x))
        loss.backward()
        optimizer.step()

    return step


def milliseconds(step: Callable[[], None], steps: int = 5) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(steps):
        step()
    torch.cuda.synchronize()
    return 1000 * (time.perf_counter() - start) / steps


def main(precisions: list[str], workloads: list[str]) -> None:
    print(f"PyTorch {torch.__version__} with cuDNN {torch.backends.cudnn.version()}")
    torch.backends.cudnn.benchmark = True
    for precision in precisions:
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision != "fp32"
        for name, batch, frames in (workload.split(":") for workload in workloads):
            step = make_step(name, int(batch), int(frames), precision)
            milliseconds(step)
            print(f"{name} {precision} {statistics.median(milliseconds(step) for _ in range(5)):.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1].split(), sys.argv[2:])
