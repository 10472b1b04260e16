"""Transcribes, aligns and streams speech with Jebena's bundles.

model = jebena.Model("my-model")
print(model.transcribe("talk.flac").text)
"""

from ._library import Error
from ._model import Model, Stream
from ._transcript import Part, Transcript, Word

__all__ = ["Error", "Model", "Part", "Stream", "Transcript", "Word"]
