"""faster_whisper_clips.py MODEL BEAM LANGUAGE FILE...: prints each file's name and text, as 'jebena transcribe' does.

It runs in int8 on one thread, and is spared what we do not do either: timestamp tokens and second tries.
"""

import sys

from faster_whisper import WhisperModel

folder, beam, language, *files = sys.argv[1:]
model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=1)
for file in files:
    pieces, _ = model.transcribe(file, language, beam_size=int(beam), temperature=0, without_timestamps=True)
    print(file, "".join(piece.text for piece in pieces).strip(), sep="\t")
