"""with_lhotse.py DATA: fails unless Lhotse finds the directory's audio, text and speakers."""

import sys
from pathlib import Path

from lhotse import CutSet, validate
from lhotse.kaldi import load_kaldi_data_dir


def table(name):
    return dict(line.split(" ", 1) for line in (Path(sys.argv[1]) / name).read_text().splitlines())


# Lhotse's workers import this file again.
if __name__ == "__main__":
    recordings, supervisions, _ = load_kaldi_data_dir(sys.argv[1], 16000)
    validate(CutSet.from_manifests(recordings, supervisions), read_data=True)
    assert {s.id: s.text for s in supervisions} == table("text") != {}
    assert {s.id: s.speaker for s in supervisions} == table("utt2spk")
