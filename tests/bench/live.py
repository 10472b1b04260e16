"""Streams a test set in blocks of 100 ms through Jebena and through Vosk, asking for the partial result after each.

Usage: live.py BUNDLE VOSK_MODEL DATA. Both are exports of one model. It needs the packages jebena, vosk and soundfile,
and jebena on the PATH.
"""

import json
import pathlib
import subprocess
import sys
import time

import jebena
import numpy as np
import soundfile
import vosk

BUNDLE, VOSK_MODEL, DATA = sys.argv[1:]
lines = (pathlib.Path(DATA) / "wav.scp").read_text().splitlines()
CLIPS = {key: soundfile.read(file, dtype="int16") for key, file in (line.split(maxsplit=1) for line in lines)}


def blocks(samples, rate):
    return [samples[first : first + rate // 10] for first in range(0, len(samples), rate // 10)]


def by_jebena(samples, rate, delays=None):
    stream, words, shown = ours.stream(rate), [], []
    for block in blocks(samples, rate):
        words += [word for utterance in stream.feed(block) for word in utterance.words]
        shown.append([word.text for word in words] + stream.partial.split())
    words += [word for utterance in stream.finish() for word in utterance.words]
    texts = [word.text for word in words]
    # A word counts as shown from the moment after which it stays, with as many words before it as in the end.
    for n, word in enumerate(words if delays is not None else []):
        wrong = [step for step, guess in enumerate(shown) if guess[n : n + 1] != [word.text]]
        delays.append(min((max(wrong, default=-1) + 2) / 10, len(samples) / rate) - word.end)
    return texts


def by_vosk(samples, rate):
    recognizer, results = vosk.KaldiRecognizer(theirs, rate), []
    for block in blocks(samples, rate):
        if recognizer.AcceptWaveform(block.tobytes()):
            results.append(recognizer.Result())
        json.loads(recognizer.PartialResult())
    return [word for result in (*results, recognizer.FinalResult()) for word in json.loads(result)["text"].split()]


def report(name, recognize):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        heard = {key: recognize(*clip) for key, clip in CLIPS.items()}
        seconds.append(time.process_time() - start)
    table = "".join(f"{key} {' '.join(words)}\n" for key, words in heard.items())
    score = ["jebena", "compute-wer", "--print-args=false", f"ark:{DATA}/text", "ark:-"]
    print(
        f"{name}: {np.median(seconds):.2f} CPU s,",
        subprocess.check_output(score, input=table, text=True).split("\n")[0],
    )
    return heard


vosk.SetLogLevel(-1)
ours, theirs = jebena.Model(BUNDLE), vosk.Model(VOSK_MODEL)
report("Vosk", by_vosk)
streamed = report("Jebena", by_jebena)
whole = report("Jebena, whole files", lambda *clip: ours.transcribe(*clip).text.split())
print(f"{sum(streamed[key] != whole[key] for key in CLIPS)} of {len(CLIPS)} streams have other words than their files")
all_delays = []
for one in CLIPS.values():
    by_jebena(*one, all_delays)
late = np.array(all_delays)
print(
    f"a word stays from {np.median(late):.2f} s after its end at the median; {100 * np.mean(late <= 0.5):.1f}% by 0.5 s"
)
