"""python_package.py RAW: uses the bundle `model` on the samples of api.bats, and prints nothing if all is well."""

import ctypes
import pathlib
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

BLAS = ctypes.CDLL("libopenblas.so.0")
BLAS.openblas_set_num_threads(2)

import jebena  # noqa: E402

SAID, RATE = "abc cbc caba bac", 16000
samples = np.fromfile(sys.argv[1], "<i2")
model = jebena.Model(pathlib.Path("model"))


def refuses(reason, call, *arguments):
    try:
        call(*arguments)
    except jebena.Error as error:
        return reason in str(error)
    return False


stereo = np.stack([samples, samples])
for form in (samples, samples / 32768, samples.tobytes(), stereo, stereo.T, samples.astype(np.int32) << 16):
    assert model.transcribe(form, RATE).text == SAID
assert model.transcribe("recording.m4a").text == SAID
with ThreadPoolExecutor(4) as pool:
    assert len(set(pool.map(model.transcribe, ["recording.flac"] * 8))) == 1

words = model.align(samples, "Abc, cbc!\r\n\r\nCaba bac.", RATE).words
assert [word.text for word in words] == ["Abc,", "cbc!", "Caba", "bac."]
assert abs(words[2].start - 2.7) < 0.11
assert [part.name for part in words[2].parts] == list("caba")

stream, heard, partials = model.stream(RATE), [], set()
for block in np.array_split(samples, 40):
    heard += stream.feed(block)
    partials.add(stream.partial)
assert [str(utterance) for utterance in heard + stream.finish()] == ["abc cbc", "caba bac"]
assert "abc" in partials

assert refuses("has ended", stream.feed, samples)
with model.stream(RATE) as stream:
    assert refuses("from -1 to 1", stream.feed, samples.astype(float))
assert refuses("has ended", stream.finish)
assert refuses("rate", model.transcribe, samples)
assert refuses("int64", model.transcribe, [1, 2], RATE)
assert refuses("shape", model.transcribe, np.zeros((99, 99)), RATE)
assert refuses("nan", model.transcribe, np.full(99, np.nan), RATE)
assert refuses("not audio", model.transcribe, __file__)
assert refuses("NUL", model.transcribe, "recording.flac\0")
assert refuses("not a bundle", jebena.Model, ".")
assert BLAS.openblas_get_num_threads() == 2
