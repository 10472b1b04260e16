"""xconfig_coverage.py KALDI_CHECKOUT: how many of the networks of Kaldi's chain recipes our nnet3-init can make.

Each xconfig is cut out of its script, with the script's own plain variables, and expanded by Kaldi's library. Our
programs must be on the PATH.
"""

import collections
import contextlib
import io
import pathlib
import re
import subprocess
import sys
import tempfile

checkout = pathlib.Path(sys.argv[1]).resolve()
sys.dont_write_bytecode = True
sys.path.insert(0, str(checkout / "egs/wsj/s5/steps"))
from libs.nnet3.xconfig import parser  # noqa: E402

# What the scripts compute.
COMPUTED = {"learning_rate_factor": "5", "dir": ".", "num_targets": "1000", "feat_dim": "40", "ivector_dim": "100"}
VARIABLE = re.compile(r"\$\{?(\w+)\}?")


def xconfig_of(script):
    body = re.search(r"<< *EOF[^\n]*xconfig *\n(.*?)\n\s*EOF", script, re.S)
    if not body:
        return None
    values = {}

    def expand(text):
        return VARIABLE.sub(
            lambda use: COMPUTED.get(use[1], values.get(use[1], "" if "opt" in use[1] else "100")), text
        )

    for name, quoted, bare in re.findall(r'^\s*(\w+)=(?:"([^"`(]*)"|([^\s"`(]*)(?=\s))', script[: body.start()], re.M):
        values[name] = expand(quoted or bare)
    return expand(body[1])


def config_of(xconfig):
    layers = []
    for line in xconfig.replace("\\\n", " ").splitlines():
        if layer := parser.xconfig_line_to_object(line, layers):
            layers.append(layer)
    lines = [line for layer in layers for name, line in layer.get_full_config() if name == "ref"]
    # The library divides as Python 2 did.
    return re.sub(r"(dim=\d+)\.0\b", r"\1", "\n".join(lines)) + "\n"


def outcome_of(xconfig):
    try:
        with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
            config = config_of(xconfig)
    except Exception:
        return "not expanded by Kaldi's library"
    done = subprocess.run(["nnet3-init", "-", "/dev/null"], input=config, capture_output=True, text=True, check=False)
    return "made" if done.returncode == 0 else done.stderr.splitlines()[-1].rpartition(": ")[2]


scripts = [path for path in checkout.glob("egs/*/*/local/chain/**/*.sh") if not path.is_symlink()]
xconfigs = [xconfig for path in scripts if (xconfig := xconfig_of(path.read_text(errors="replace")))]
# Some layers write their matrices.
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    pathlib.Path("configs").mkdir()
    outcomes = collections.Counter(map(outcome_of, xconfigs))
for outcome, count in outcomes.most_common():
    print(count, outcome)
print(f"{outcomes['made']} of {len(xconfigs)} networks")
