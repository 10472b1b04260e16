"""Says how far the word boundaries in two folders of TextGrids lie apart.

Usage: compare_textgrids.py FOLDER FOLDER. Files are paired by name, and are in Praat's long form, with the words in
the first tier. A pair counts only if both have as many words.
"""

import pathlib
import re
import statistics
import sys


def boundaries(file):
    tier = re.split(r"item \[\d+\]:", file.read_text())[1]
    intervals = re.findall(r'xmin = (\S+)\s+xmax = (\S+)\s+text = "(.*)"', tier)
    return [float(time) for start, end, word in intervals if word for time in (start, end)]


def read(folder):
    return {file.stem: boundaries(file) for file in pathlib.Path(folder).rglob("*.TextGrid")}


first, second = map(read, sys.argv[1:3])
pairs = [(times, second[name]) for name, times in first.items() if len(times) == len(second.get(name, []))]
gaps = [1000 * abs(a - b) for pair in pairs for a, b in zip(*pair, strict=True)]
print(f"{len(pairs)} pairs of {len(first)} and {len(second)} files, with {len(gaps) // 2} words")
print(f"mean {statistics.mean(gaps):.1f} ms, median {statistics.median(gaps):.0f} ms")
print(f"{100 * statistics.mean(gap < 50.5 for gap in gaps):.1f}% within 50 ms")
