"""Aligns the clips of a corpus as one long recording, and compares that with each clip aligned alone.

Usage: align_long.py BUNDLE CORPUS FOREIGN_TEXT HOURS WORK. The clips are repeated to last that long. A second run
has a tenth of the lines removed, and as many of FOREIGN_TEXT added. It needs jebena and ffmpeg on the PATH.
"""

import json
import math
import os
import pathlib
import random
import subprocess
import sys
import wave

RATE = 16000
BUNDLE, CORPUS, FOREIGN, HOURS, WORK = *sys.argv[1:4], float(sys.argv[4]), pathlib.Path(sys.argv[5])


def table(name):
    return dict(line.partition(" ")[::2] for line in (WORK / "data" / name).read_text().splitlines())


def samples_of(file):
    return subprocess.check_output(
        ["ffmpeg", "-v", "error", "-i", file, "-ac", "1", "-ar", str(RATE), "-f", "s16le", "-"]
    )


def write_wav(file, pieces):
    with wave.open(str(file), "wb") as out:
        out.setparams((1, 2, RATE, 0, "NONE", ""))
        for piece in pieces:
            out.writeframes(piece)


def prepare():
    """Each clip becomes a WAV file with its text beside it."""
    subprocess.run(["jebena", "import-data-dir", "--spoken-form=true", CORPUS, WORK / "data"], check=True)
    (WORK / "clips").mkdir()
    for number, (file, text) in enumerate(zip(table("wav.scp").values(), table("text").values(), strict=True)):
        write_wav(WORK / f"clips/{number:05}.wav", [samples_of(file)])
        (WORK / f"clips/{number:05}.txt").write_text(text)
    subprocess.run(["jebena", "align", "--format=json", BUNDLE, WORK / "clips", WORK / "alone"], check=False)


def align(lines):
    """The words of each line."""
    (WORK / "long.txt").write_text("\n".join(lines))
    command = ["jebena", "align", "--format=json", "--num-threads=1", BUNDLE, WORK / "long.wav", WORK / "long.txt"]
    with (WORK / "long.json").open("w") as out:
        _, status, used = os.wait4(subprocess.Popen(command, stdout=out).pid, 0)
    assert status == 0
    found = json.loads((WORK / "long.json").read_text())
    speed = found["length"] / (used.ru_utime + used.ru_stime)
    print(f"{found['length'] / 3600:.2f} hours at {speed:.0f} times real time, in {used.ru_maxrss // 1024} MB")
    words = iter(found["words"])
    return [[next(words) for _ in line.split()] for line in lines]


def report(what, outcomes):
    print(f"{what}: {100 * sum(outcomes) / len(outcomes):.1f}% of {len(outcomes)}")


def is_heard(word):
    return word.get("mark") != "not heard"


if not WORK.exists():
    prepare()
clips = [json.loads(file.read_text()) for file in sorted((WORK / "alone").iterdir())]
clips *= max(math.ceil(3600 * HOURS / sum(clip["length"] for clip in clips)), 1)
starts = [0.0]


def frames_of(clip):
    with wave.open(clip["file"]) as audio:
        starts.append(starts[-1] + audio.getnframes() / RATE)
        return audio.readframes(audio.getnframes())


write_wav(WORK / "long.wav", map(frames_of, clips))
pairs = [
    (start, alone, joined)
    for start, clip, words in zip(starts, clips, align([clip["text"] for clip in clips]), strict=False)
    for alone, joined in zip(clip["words"], words, strict=True)
]
for ends in (["start"], ["end"], ["start", "end"]):
    near = [all(abs(start + alone[end] - joined[end]) <= 0.0505 for end in ends) for start, alone, joined in pairs]
    report(f"words whose {' and '.join(ends)} lie within 50 ms", near)
report("words marked as not heard", [not is_heard(joined) for _, _, joined in pairs])

random.seed(0)
foreign, lines = pathlib.Path(FOREIGN).read_text().splitlines(), []
for index, clip in enumerate(clips):
    if random.random() < 0.1:
        lines.append((None, random.choice(foreign)))
    if random.random() >= 0.1:
        lines.append((index, clip["text"]))
placed = [(index, words) for (index, _), words in zip(lines, align([text for _, text in lines]), strict=True)]
report(
    "words that are heard in their own clip",
    [
        is_heard(word) and starts[index] <= (word["start"] + word["end"]) / 2 <= starts[index + 1]
        for index, words in placed
        if index is not None
        for word in words
    ],
)
strangers = [[not is_heard(word) for word in words] for index, words in placed if index is None]
report("foreign words that are marked", sum(strangers, []))
report("foreign lines that are marked in most words", [2 * sum(line) > len(line) for line in strangers])
