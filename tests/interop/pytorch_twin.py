"""pytorch_twin.py PROBE CASE: trains a network with descent-probe and with PyTorch, and compares them.

PyTorch works in double precision, on one utterance at a time, from the parameters that the probe started with.
"""

import struct
import subprocess
import sys
from pathlib import Path

import torch
import torch.nn.functional as F

LABELS = 29
STEPS = 20


def read_matrices(path):
    data, place, matrices = Path(path).read_bytes(), 0, {}
    while place < len(data):
        start = data.index(b" \0BFM ", place)
        _, rows, _, cols = struct.unpack_from("<bibi", data, start + 6)
        end = start + 16 + 4 * rows * cols
        values = torch.frombuffer(bytearray(data[start + 16 : end]), dtype=torch.float32)
        matrices[data[place:start].decode()] = values.reshape(rows, cols).double()
        place = end
    return matrices


def linear(p, x):
    return F.linear(x, p[:, :-1], p[:, -1])


def convolve(p, x, kernel, normed=False, **geometry):
    """x is (time, height, channels)."""
    cols = kernel[0] * kernel[1] * x.shape[2]
    weights = p[:, :cols]
    if normed:
        weights = torch._weight_norm(weights, p[:, -1:], 0)
    weights = weights.reshape(len(p), *kernel, -1).permute(0, 3, 1, 2)
    return F.conv2d(x.permute(2, 0, 1), weights, p[:, cols], **geometry).permute(1, 2, 0)


def lstm(x, forward, backward=None):
    dim, inputs = len(forward) // 4, x.shape[1]
    weights = {}
    for suffix, p in (("l0", forward), ("l0_reverse", backward)):
        if p is not None:
            weights[f"weight_ih_{suffix}"] = p[:, :inputs]
            weights[f"bias_ih_{suffix}"] = p[:, inputs]
            weights[f"weight_hh_{suffix}"] = p[:, inputs + 1 :]
            weights[f"bias_hh_{suffix}"] = torch.zeros_like(p[:, inputs])
    module = torch.nn.LSTM(inputs, dim, bidirectional=backward is not None).double()
    return torch.func.functional_call(module, weights, (x,))[0]


def deepspeech(p, x, layer_norm=False):
    def activate(name, x):
        x = x.clamp(0, 20)
        return F.layer_norm(x, x.shape[1:], *p[f"{name}.gain"]) if layer_norm else x

    x = activate("a", convolve(p["a.conv"], x[:, None], (19, 1), padding=(9, 0))[:, 0])
    for name in "bc":
        x = activate(name, linear(p[f"{name}.affine"], x))
    x = activate("e", linear(p["e.affine"], lstm(x, p["d.forward"])))
    return linear(p["f.affine"], x)


def deepspeech_xconfig(more=""):
    dense = f"dim=200 activation=clipped-relu {more}"
    return f"""input name=input dim=26
        conv-layer name=a kernel=19 {dense}
        dense-layer name=b {dense}
        dense-layer name=c {dense}
        lstm-layer name=d dim=200
        dense-layer name=e {dense}
        dense-layer name=f dim={LABELS}
        output name=output"""


def tutorial(p, x):
    x = convolve(p["layer2.conv"], x[:, None], (8, 1), stride=(2, 1), padding=(3 + len(x) % 2, 0)).relu()
    for layer in range(4, 18, 2):
        x = convolve(p[f"layer{layer}.conv"], x, (8, 1), padding=(4, 0)).relu()
    return linear(p["layer21.affine"], linear(p["layer19.affine"], x[:, 0]).relu())


TUTORIAL_ARCH = (
    "V -1 1 NFEAT 0\nC2 NFEAT 256 8 1 2 1 -1 -1\nR\n"
    + "C2 256 256 8 1 1 1 -1 -1\nR\n" * 7
    + "RO 2 0 3 1\nL 256 512\nR\nL 512 NLABEL"
)


def every_layer(p, x):
    def pool(function, x, *geometry):
        return function(x.permute(2, 0, 1), *geometry).permute(1, 2, 0)

    x = convolve(p["layer2.conv"], x[:, :, None], (5, 3), stride=(1, 2), padding=(4, 1), dilation=(2, 1)).tanh()
    x = pool(F.max_pool2d, x, (3, 2), (2, 2), (1, 0))
    x = F.glu(convolve(p["layer5.conv"], x, (3, 3), normed=True, padding=(1, 2), dilation=(1, 2)), 2)
    x = F.layer_norm(x, x.shape) * p["layer7.gain"][0] + p["layer7.gain"][1]
    x = F.hardtanh(pool(F.avg_pool2d, x, (2, 3), (1, 3), (1, 1))).flatten(1)
    for level in (1, 2):
        x = lstm(x, p[f"layer12.forward{level}"], p[f"layer12.backward{level}"])
    x = F.layer_norm(x, x.shape[1:]) * p["layer13.gain"][0] + p["layer13.gain"][1]
    return convolve(p["layer14.conv"], x[:, None], (1, 1), normed=True)[:, 0].log_softmax(1)


EVERY_LAYER_ARCH = """V -1 NFEAT 1 0
    C2 1 6 5 3 1 2 4 1 2 1
    T
    M 3 2 2 2 1 0
    WN 3 C2 6 10 3 3 1 1 -1 -1 1 2
    GLU 2
    LN 0 1 2
    A 2 3 1 3 1 1
    HT
    V 0 20 1 0
    RO 1 3 0 2
    LSTM 20 53 2 1
    LN 0
    WN 0 L 106 NLABEL
    LSM 0"""


# The network's file and text, its twin, the features' dimension and scale, and the optimiser.
def conformer_block(p, x, heads, kernel, chunk=0):
    def norm(name, x):
        return F.layer_norm(x, x.shape[1:], *p[name])

    def feed_forward(name, x):
        return linear(p[f"{name}.down"], F.silu(linear(p[f"{name}.up"], norm(f"{name}.norm", x))))

    def rotate(x):
        half = x.shape[-1] // 2
        angles = torch.outer(torch.arange(x.shape[1]), 10000 ** (-torch.arange(half).double() / half))
        turned = torch.complex(x[..., :half], x[..., half:]) * torch.polar(torch.ones_like(angles), angles)
        return torch.cat([turned.real, turned.imag], -1)

    x = x + feed_forward("first", x) / 2
    y = norm("attention.norm", x)
    q, k, v = (
        linear(p[f"attention.{name}"], y).unflatten(1, (heads, -1)).transpose(0, 1)
        for name in ("query", "key", "value")
    )
    chunks = torch.arange(len(x)) // (chunk or len(x))
    y = F.scaled_dot_product_attention(rotate(q), rotate(k), v, chunks[:, None] >= chunks)
    x = x + linear(p["attention.output"], y.transpose(0, 1).flatten(1))
    y = F.glu(linear(p["convolution.up"], norm("convolution.norm", x))).T
    y = F.pad(y, (kernel - 1, 0) if chunk else (kernel // 2, kernel // 2))
    taps = p["convolution.depthwise"]
    y = F.conv1d(y, taps[:-1].T[:, None], taps[-1], groups=len(y)).T
    x = x + linear(p["convolution.down"], F.silu(norm("convolution.inner-norm", y)))
    return norm("norm", x + feed_forward("second", x) / 2)


def conformer(p, x):
    def within(name):
        return {key.removeprefix(name): value for key, value in p.items() if key.startswith(name)}

    taps = p["front.conv"]
    x = F.conv1d(x.T, taps[:, :-1].reshape(32, 3, 10).transpose(1, 2), taps[:, -1], stride=2, padding=1, groups=4)
    x = F.group_norm(F.gelu(x)[None], 8, *p["norm"])[0].T
    x = conformer_block(within("first."), x, 4, 31)
    return linear(p["labels.affine"], conformer_block(within("second."), x, 2, 5, chunk=4))


CONFORMER = f"""
input name=input dim=40
conv-layer name=front dim=32 kernel=3 stride=2 padding=1 groups=4 activation=gelu
group-norm-layer name=norm groups=8
conformer-layer name=first dropout-proportion=0
conformer-layer name=second dropout-proportion=0 heads=2 kernel=5 chunk=4
dense-layer name=labels dim={LABELS}
output name=output
"""

CASES = {
    "conformer": ("xconfig", CONFORMER, conformer, 40, 1, {"optimizer": "adam", "rate": 0.002}),
    "deepspeech": ("net.xconfig", deepspeech_xconfig(), deepspeech, 26, 10, {"optimizer": "adam", "rate": 0.001}),
    "deepspeech-layer-norm": (
        "net.xconfig",
        deepspeech_xconfig("layer-norm=true"),
        lambda p, x: deepspeech(p, x, layer_norm=True),
        26,
        10,
        {"optimizer": "adamw", "rate": 0.0003, "weight-decay": 3.0},
    ),
    "wav2letter": ("net.arch", TUTORIAL_ARCH, tutorial, 40, 1, {"optimizer": "sgd", "rate": 0.01, "clip": 1.0}),
    "every-layer": (
        "net.arch",
        EVERY_LAYER_ARCH,
        every_layer,
        40,
        1,
        {"optimizer": "sgd", "rate": 0.0003, "momentum": 0.8, "weight-decay": 1.0},
    ),
}


def make_optimizer(parameters, settings):
    common = {"lr": settings["rate"], "weight_decay": settings.get("weight-decay", 0)}
    if settings["optimizer"] == "sgd":
        return torch.optim.SGD(parameters, momentum=settings.get("momentum", 0), **common)
    return (torch.optim.Adam if settings["optimizer"] == "adam" else torch.optim.AdamW)(parameters, **common)


def expect_near(what, ours, theirs, tolerance):
    error = float((ours - theirs).norm() / theirs.norm())
    print(f"{what}: relative difference {error:.2g}")
    if not error <= tolerance:
        sys.exit(f"{what} differs by more than {tolerance}")


def main(probe, case):
    file, text, network, dim, scale, settings = CASES[case]
    torch.manual_seed(1)
    torch.set_num_threads(1)
    features = [(scale * torch.randn(frames, dim)).double() for frames in (48, 37, 37, 14)]
    targets = [torch.randint(LABELS - 1, (len(x) // 8,)).repeat_interleave(2)[1:] for x in features]
    Path(file).write_text(text)
    with open("features", "w") as feature_file, open("targets", "w") as target_file:
        for n, (x, target) in enumerate(zip(features, targets, strict=True)):
            print(n, "[", *("\n" + " ".join(map(repr, row)) for row in x.tolist()), "]", file=feature_file)
            print(n, *target.tolist(), file=target_file)
    options = [f"--{name}={value}" for name, value in settings.items()]
    subprocess.run(
        [probe, f"--steps={STEPS + 1}", *options, file, "ark:features", "ark:targets", "ark:out"], check=True
    )

    ours = read_matrices("out")
    p = {key.split("/")[1]: value.requires_grad_() for key, value in ours.items() if key.startswith("parameters/")}
    optimizer = make_optimizer(p.values(), settings)
    for step in range(STEPS + 1):
        optimizer.zero_grad()
        loss = 0
        for x, target in zip(features, targets, strict=True):
            logs = network(p, x).log_softmax(1)
            loss += F.ctc_loss(logs, target, [len(logs)], [len(target)], LABELS - 1, "sum") / len(features)
        loss.backward()
        if step == 0:
            expect_near("the first loss", ours["losses"][0, 0], loss.detach(), 1e-4)
            expect_near("the first output", ours["output"], network(p, features[0]).detach(), 1e-4)
            for name, parameters in p.items():
                expect_near(f"the gradient of {name}", ours[f"gradient/{name}"], parameters.grad, 1e-4)
        if "clip" in settings:
            torch.nn.utils.clip_grad_norm_(p.values(), settings["clip"])
        optimizer.step()
    expect_near(f"the loss after {STEPS} steps", ours["losses"][0, -1], loss.detach(), 0.01)
    first, last = ours["losses"][0, 0], ours["losses"][0, -1]
    print(f"the loss went from {first:.4g} to {last:.4g}")
    if not last < 0.8 * first:
        sys.exit("the steps changed too little to be compared")


if __name__ == "__main__":
    main(*sys.argv[1:])
