"""The calls of jebena.h."""

import ctypes
import weakref
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path

from ._transcript import Transcript


class Error(Exception):
    """Bad audio, a damaged bundle or a stream that has ended. The message says which."""


class _Result(ctypes.Structure):
    _fields_ = (("text", c_char_p), ("words", c_void_p), ("count", c_size_t), ("json", c_char_p), ("next", c_void_p))


_SAMPLES = (c_void_p, c_size_t)
# Each also takes a place for its result.
_CALLS = {
    "open": (c_char_p, c_char_p),
    "transcribe": (c_void_p, *_SAMPLES, c_int),
    "transcribe_file": (c_void_p, c_char_p),
    "align": (c_void_p, *_SAMPLES, c_int, c_char_p),
    "align_file": (c_void_p, c_char_p, c_char_p),
    "stream_open": (c_void_p, c_int, c_double),
    "stream_feed": (c_void_p, *_SAMPLES),
    "stream_partial": (c_void_p,),
    "stream_finish": (c_void_p,),
}

_library = ctypes.CDLL(str(Path(__file__).with_name("lib") / "libjebena_api.so"))
_library.jebena_error.restype = c_char_p
for _name, _types in _CALLS.items():
    getattr(_library, f"jebena_{_name}").argtypes = (*_types, POINTER(c_void_p))


def call(name: str, *arguments: object) -> c_void_p:
    """Other threads run meanwhile."""
    if any(isinstance(argument, bytes) and b"\0" in argument for argument in arguments):
        raise Error("a path or a text has a NUL character")
    result = c_void_p()
    if getattr(_library, f"jebena_{name}")(*arguments, byref(result)) != 0:
        raise Error(_library.jebena_error().decode(errors="replace"))
    return result


def transcripts(name: str, *arguments: object) -> list[Transcript]:
    first = call(name, *arguments)
    try:
        found, address = [], first.value
        while address:
            result = _Result.from_address(address)
            found.append(Transcript.from_json(result.json))
            address = result.next
        return found
    finally:
        _library.jebena_free(first)


class Handle:
    """Closes a model or a stream once nothing refers to it, and so never during a call."""

    def __init__(self, pointer: c_void_p, closer: str) -> None:
        self._as_parameter_ = pointer
        closing = weakref.finalize(self, getattr(_library, f"jebena_{closer}"), pointer)
        closing.atexit = False  # type: ignore[misc, unused-ignore]  # The stubs take the property for a slot.
