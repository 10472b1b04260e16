"""Joins the clips of a data directory into videos of ten minutes, as a corpus of long recordings.

Usage: join_clips.py DATA FOLDER. FOLDER/subtitles gets .srt files whose times are off by up to half a second, and
FOLDER/text the same videos with .txt files; FOLDER/truth has the true times. It needs sox and ffmpeg.
"""

import pathlib
import random
import subprocess
import sys

RATE, SECONDS = 16000, 600
DATA, FOLDER = map(pathlib.Path, sys.argv[1:])


def table(name):
    return dict(line.partition(" ")[::2] for line in (DATA / name).read_text().splitlines())


def rough(seconds):
    ms = max(round(1000 * (seconds + random.uniform(-0.5, 0.5))), 0)
    return f"00:{ms // 60000:02}:{ms // 1000 % 60:02},{ms % 1000:03}"


def write(name, samples, clips):
    video = FOLDER / f"subtitles/{name}.mp4"
    sources = ["-f", "s16le", "-ar", str(RATE), "-i", "-", "-f", "lavfi", "-i", "color=size=32x32:rate=1"]
    subprocess.run(["ffmpeg", "-v", "error", *sources, "-t", str(clips[-1][1]), video], input=samples, check=True)
    (FOLDER / f"text/{name}.mp4").hardlink_to(video)
    (FOLDER / f"text/{name}.txt").write_text(" ".join(text for _, _, text in clips))
    cues = (" --> ".join(sorted(map(rough, (begin, end)))) + f"\n{text}\n" for begin, end, text in clips)
    video.with_suffix(".srt").write_text("\n".join(f"{number}\n{cue}" for number, cue in enumerate(cues, 1)))
    with (FOLDER / "truth").open("a") as truth:
        truth.writelines(f"{name} {begin} {end} {text}\n" for begin, end, text in clips)


random.seed(0)
for part in ("subtitles", "text"):
    (FOLDER / part).mkdir(parents=True)
files, texts, audio, times, count = table("wav.scp"), table("text"), bytearray(), [], 0
for index, (key, file) in enumerate(files.items(), 1):
    start = len(audio) / 2 / RATE
    audio += subprocess.check_output(["sox", "-V1", file, "-c", "1", "-r", str(RATE), "-t", "s16", "-"])
    times.append((start, len(audio) / 2 / RATE, texts[key]))
    if times[-1][1] >= SECONDS or index == len(files):
        write(f"part{(count := count + 1)}", audio, times)
        audio, times = bytearray(), []
