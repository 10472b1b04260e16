"""phrases.py BUNDLE DATA: how often `jebena adapt --phrases` misses a phrase, and how often it hears a false one.

DATA is a data directory whose wav.scp names files. Our programs must be on the PATH. Every other transcript of two
words or more is a phrase, and then the rest are. In a third round, each phrase is a transcript with one word
replaced or two neighbours swapped.
"""

import pathlib
import random
import subprocess
import sys
import tempfile


def table(name):
    return dict(line.split(maxsplit=1) for line in pathlib.Path(sys.argv[2], name).read_text().splitlines())


def run(*command):
    return subprocess.run(["jebena", *command], capture_output=True, text=True, check=True).stdout


def heard_with(phrases):
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "phrases").write_text("\n".join(phrases))
        run("adapt", f"--phrases={folder}/phrases", sys.argv[1], f"{folder}/model")
        lines = run("transcribe", "--num-threads=1", f"{folder}/model", *said).splitlines()
    return dict(line.split("\t") for line in lines)


def spoilt(text):
    words = text.split()
    place = random.randrange(len(words) - 1)
    if random.random() < 0.5:
        words[place : place + 2] = words[place + 1], words[place]
    else:
        words[place] = random.choice(random.choice(texts).split())
    return " ".join(words)


def is_false(file, heard):
    """A phrase that is a part of what was said is rightly heard."""
    rest = iter(said[file].split())
    return not all(word in rest for word in heard.split())


random.seed(1)
files = table("wav.scp")
said = {files[key]: text for key, text in table("text").items()}
texts = sorted({text for text in said.values() if " " in text})
found, false = [], []
for half in (texts[::2], texts[1::2]):
    for file, heard in heard_with(half).items():
        if said[file] in half:
            found.append(heard == said[file])
        else:
            false.append(is_false(file, heard))
near = [is_false(*pair) for pair in heard_with({spoilt(text) for text in texts} - set(texts)).items()]
for name, cases in (("phrases heard", found), ("other speech taken", false), ("near misses taken", near)):
    print(f"{name}: {sum(cases)} of {len(cases)}", end="; ")
print()
