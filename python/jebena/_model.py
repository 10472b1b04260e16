"""Models and their streams."""

import ctypes
import os
import threading

import numpy as np
from numpy.typing import ArrayLike

from ._library import Error, Handle, call, transcripts
from ._transcript import Transcript

FileName = str | os.PathLike[str]
_MOST_CHANNELS = 8


def _samples(audio: ArrayLike) -> tuple[object, int]:
    """The arguments for one channel from -1 to 1."""
    if isinstance(audio, bytes | bytearray):
        if len(audio) % 2:
            raise Error("bytes must be 16-bit samples, and their number is odd")
        audio = np.frombuffer(audio, "<i2")
    array = np.asarray(audio)
    if array.dtype.kind == "i" and array.dtype.itemsize in (2, 4):
        array = array / 2.0 ** (8 * array.dtype.itemsize - 1)
    if array.dtype.kind != "f":
        raise Error(f"samples must be floats, int16 or int32, not {array.dtype}")
    if array.ndim == 2 and 0 < array.shape[1] <= _MOST_CHANNELS:
        array = array.mean(axis=1)
    elif array.ndim == 2 and 0 < array.shape[0] <= _MOST_CHANNELS:
        array = array.mean(axis=0)
    if array.ndim != 1:
        raise Error(f"samples must have one axis, and perhaps one of channels, not the shape {array.shape}")
    # The pointer keeps the array alive.
    return np.ascontiguousarray(array, np.float32).ctypes.data_as(ctypes.c_void_p), len(array)


def _rate(rate: float | None) -> int:
    if rate is None or not 0 < rate < 2**31 or rate % 1:
        raise Error(f"samples need their rate, as a whole number of Hz, not {rate}")
    return int(rate)


class Stream:
    """Recognises audio as it arrives. Times count from the beginning of the stream."""

    def __init__(self, handle: Handle) -> None:
        self._handle: Handle | None = handle
        self._lock = threading.Lock()

    def _open(self) -> Handle:
        if self._handle is None:
            raise Error("the stream has ended")
        return self._handle

    def feed(self, samples: ArrayLike) -> list[Transcript]:
        """Takes the next samples, and gives the utterances that have ended."""
        with self._lock:
            return transcripts("stream_feed", self._open(), *_samples(samples))

    @property
    def partial(self) -> str:
        """The words since the last utterance, which may still change."""
        with self._lock:
            return ctypes.string_at(call("stream_partial", self._open())).decode(errors="replace")

    def finish(self) -> list[Transcript]:
        """Ends the audio, and gives the last utterances."""
        with self._lock:
            handle, self._handle = self._open(), None
            return transcripts("stream_finish", handle)

    def close(self) -> None:
        """Drops whatever has not ended."""
        with self._lock:
            self._handle = None

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Model:
    """A bundle, which any number of threads may use at once.

    Audio is the path of a file, or samples with their rate: floats from -1 to 1, int16, int32, or bytes of 16-bit
    samples. Channels are mixed. `language` is a code such as "nl": what Whisper is to hear, and the lower case in
    aligning.
    """

    def __init__(self, bundle: FileName, language: str | None = None) -> None:
        self._handle = Handle(call("open", os.fsencode(bundle), (language or "").encode()), "close")

    def _run(self, name: str, audio: FileName | ArrayLike, rate: float | None, *more: bytes) -> Transcript:
        if not isinstance(audio, str | os.PathLike):
            return transcripts(name, self._handle, *_samples(audio), _rate(rate), *more)[0]
        if rate is not None:
            raise Error("a file has its own rate")
        return transcripts(f"{name}_file", self._handle, os.fsencode(audio), *more)[0]

    def transcribe(self, audio: FileName | ArrayLike, rate: float | None = None) -> Transcript:
        """The words of a recording of any length."""
        return self._run("transcribe", audio, rate)

    def align(self, audio: FileName | ArrayLike, text: str, rate: float | None = None) -> Transcript:
        """The words of the text, as they are written, with their times."""
        if not isinstance(text, str):
            raise Error("the text must be a string, and comes before the rate")
        return self._run("align", audio, rate, text.encode())

    def stream(self, rate: float, pause: float = 1.0) -> Stream:
        """A pause of so many seconds ends an utterance."""
        return Stream(Handle(call("stream_open", self._handle, _rate(rate), pause), "stream_close"))
