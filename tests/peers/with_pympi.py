"""with_pympi.py FOLDER: writes one dialogue there, as ELAN's file and as a TextGrid in each form and encoding."""

import pathlib
import sys

import pympi

folder = pathlib.Path(sys.argv[1])
elan = pympi.Elan.Eaf()
for tier, begin, end, text in (("Zoë", 500, 2250, 'she said "no" & left'), ("Bo", 2000, 3000, "ɛyɛ 你好")):
    elan.add_tier(tier)
    elan.add_annotation(tier, begin, end, text)
elan.to_file(str(folder / "elan.eaf"))
for mode in ("normal", "short", "binary"):
    for codec in ("utf-8", "utf-16"):
        elan.to_textgrid().to_file(str(folder / f"{mode}-{codec}.TextGrid"), codec=codec, mode=mode)
