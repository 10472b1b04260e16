"""What a model found in a recording."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    """A phone or a letter of an aligned word."""

    name: str
    start: float
    end: float


@dataclass(frozen=True)
class Word:
    """Times are in seconds. In an alignment, `mark` may be "unknown" or "not heard"."""

    text: str
    start: float
    end: float
    confidence: float
    mark: str | None = None
    parts: tuple[Part, ...] = ()


@dataclass(frozen=True)
class Transcript:
    """`language` is what Whisper heard; `unwritten` has the times of speech that an aligned text lacks."""

    text: str
    words: tuple[Word, ...]
    language: str | None = None
    unwritten: tuple[tuple[float, float], ...] = ()

    def __str__(self) -> str:
        return self.text

    @staticmethod
    def from_json(line: str | bytes) -> "Transcript":
        """Reads a line of `jebena transcribe --format json`."""
        found = json.loads(line)
        words = tuple(
            Word(
                word["word"],
                word["start"],
                word["end"],
                word["confidence"],
                mark=word.get("mark"),
                parts=tuple(Part(**part) for part in word.get("phones", word.get("letters", ()))),
            )
            for word in found["words"]
        )
        unwritten = tuple((speech["start"], speech["end"]) for speech in found.get("unwritten", ()))
        return Transcript(found["text"], words, found.get("language"), unwritten)
