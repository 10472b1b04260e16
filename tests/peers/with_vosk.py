"""with_vosk.py MODEL WAV_SCP [GRAMMAR]: prints each utterance's key and the words that Vosk hears."""

import json
import sys
from pathlib import Path

import soundfile
import vosk

vosk.SetLogLevel(-1)
model = vosk.Model(sys.argv[1])
for line in Path(sys.argv[2]).read_text().splitlines():
    key, file = line.split(maxsplit=1)
    samples, rate = soundfile.read(file, dtype="int16")
    recognizer = vosk.KaldiRecognizer(model, rate, *sys.argv[3:])
    recognizer.SetWords(True)
    results = []
    for first in range(0, len(samples), rate // 5):
        if recognizer.AcceptWaveform(samples[first : first + rate // 5].tobytes()):
            results.append(recognizer.Result())
    results.append(recognizer.FinalResult())
    print(key, *(word["word"] for result in results for word in json.loads(result).get("result", [])))
