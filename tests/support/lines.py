"""Images for the tests, written without an image library.

lines.py corpus DIR    lines in a script of three letters, with train.tsv, dev.tsv and test.tsv
lines.py hebrew DIR    the same from right to left, with numbers, which go the other way
lines.py turned DIR    the picture of the variants, stored in each orientation of EXIF and TIFF
lines.py variants DIR  one picture in every kind of PNG and as a PGM, and its features as text
"""

import random
import re
import struct
import sys
import zlib
from pathlib import Path

ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def write_png(path, rows, colour=0, depth=8, interlace=False, **chunks):
    """Each pixel is a tuple of samples."""

    def pack(pixels):
        bits = "".join(format(sample, f"0{depth}b") for pixel in pixels for sample in pixel)
        bits += "0" * (-len(bits) % 8)
        return b"\0" + int(bits, 2).to_bytes(len(bits) // 8, "big")

    passes = ADAM7 if interlace else [(0, 0, 1, 1)]
    data = b"".join(pack(row[x::dx]) for x, y, dx, dy in passes for row in rows[y::dy])
    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), depth, colour, 0, 0, interlace)
    with open(path, "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for name, body in {"IHDR": header, **chunks, "IDAT": zlib.compress(data), "IEND": b""}.items():
            chunk = name.encode() + body
            file.write(struct.pack(">I", len(body)) + chunk + struct.pack(">I", zlib.crc32(chunk)))


GREY = [[17 * ((x + 2 * y) % 16) for x in range(21)] for y in range(10)]


def tiff(tags, pixels=b""):
    """The pixels lie at offset 8."""
    entries = b"".join(struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in sorted(tags.items()))
    return b"II*\0" + struct.pack("<I", 8 + len(pixels)) + pixels + struct.pack("<H", len(tags)) + entries + bytes(4)


def turned(folder):
    # The sides of the picture on which the first stored row and the first stored column lie.
    for tag, sides in enumerate(["tl", "tr", "br", "bl", "lt", "rt", "rb", "lb"], 1):
        rows = GREY if sides[0] in "tb" else list(zip(*GREY, strict=True))
        rows = [row if sides[1] in "lt" else row[::-1] for row in (rows if sides[0] in "tl" else rows[::-1])]
        pixels, width, exif = bytes(v for row in rows for v in row), len(rows[0]), tiff({274: tag})
        shape = {256: width, 257: len(rows), 258: 8, 259: 1, 262: 1, 273: 8, 278: len(rows), 279: len(pixels)}
        (folder / f"{tag}.tif").write_bytes(tiff({**shape, 274: tag}, pixels))
        write_png(folder / f"{tag}.png", [[(v,) for v in row] for row in rows], eXIf=exif)
        (folder / f"{tag}.pgm").write_bytes(f"P5 {width} {len(rows)} 255\n".encode() + pixels)
        (folder / f"{tag}.start").write_bytes(
            b"\xff\xd8\xff\xe1" + struct.pack(">H", 8 + len(exif)) + b"Exif\0\0" + exif
        )


def variants(folder):
    grey = GREY

    def write(name, pixel, *arguments, **chunks):
        write_png(folder / f"{name}.png", [[pixel(v) for v in row] for row in grey], *arguments, **chunks)

    write("grey", lambda v: (v,))
    write("interlaced", lambda v: (v,), 0, 8, True)
    write("four-bit", lambda v: (v // 17,), 0, 4)
    write("sixteen-bit", lambda v: (257 * v,), 0, 16)
    write("gamma", lambda v: (257 * v,), 0, 16, gAMA=struct.pack(">I", 100000))
    write("rgb", lambda v: (v, v, v), 2)
    write("rgba-sixteen", lambda v: (257 * v,) * 3 + (65535,), 6, 16)
    write("ink-as-alpha", lambda v: (0, 255 - v), 4)
    write("palette", lambda v: (15 - v // 17,), 3, PLTE=bytes(255 - 17 * (i // 3) for i in range(48)))
    write("palette-alpha", lambda v: (v // 17,), 3, PLTE=bytes(48), tRNS=bytes(255 - 17 * i for i in range(16)))
    write("clear-paper", lambda v: (1 if v == 255 else v,), 0, tRNS=struct.pack(">H", 1))
    (folder / "grey.pgm").write_bytes(b"P5 21 10 255\n" + bytes(v for row in grey for v in row))
    (folder / "grey.ppm").write_bytes(b"P6 21 10 255\n" + bytes(v for row in grey for v in row for _ in "rgb"))
    values = " ".join(str(1 - row[x] / 255) for x in range(21) for row in grey)
    (folder / "expected").write_text(f"a [ {values} ]\n")


GLYPHS = {
    "l": lambda x, y: 3 <= x < 6,
    "é": lambda x, y: x < 9 and 5 <= y < 8,
    "O": lambda x, y: x < 9 and not (2 <= x < 7 and 2 <= y < 10),
    " ": lambda x, y: False,
}


def corpus(folder, label=lambda text: text):
    draws = random.Random(1)
    (folder / "lines").mkdir()
    for name, count in {"train": 40, "dev": 5, "test": 5}.items():
        table = ""
        for number in range(count):
            text = " ".join("".join(draws.sample("léO", draws.randint(1, 3))) for _ in range(2))
            top, bottom = draws.randint(6, 9), draws.randint(6, 9)
            rows = [
                [(30 if 0 <= y < 12 and GLYPHS[c](x, y) else 240,) for c in text for x in range(16)]
                for y in range(-top, 12 + bottom)
            ]
            write_png(folder / f"lines/{name}{number}.png", rows)
            table += f"lines/{name}{number}.png\t{label(text)}\n"
        (folder / f"{name}.tsv").write_text(table, encoding="utf-8")


def hebrew(folder):
    def label(seen):
        signs = seen.translate(str.maketrans("léO", "12ם"))
        return re.sub("[12]+", lambda number: number[0][::-1], signs[::-1])

    corpus(folder, label)


Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
{"corpus": corpus, "hebrew": hebrew, "turned": turned, "variants": variants}[sys.argv[1]](Path(sys.argv[2]))
