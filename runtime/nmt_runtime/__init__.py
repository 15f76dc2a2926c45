"""Offline translation on onnxruntime."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nmt_runtime.errors import DeviceError, InputError, ModelError, NmtError
    from nmt_runtime.languages.detection import Guess, detect_language
    from nmt_runtime.options import EngineOptions, SearchOptions
    from nmt_runtime.passage import Flag, Markup, Passage, TranslatedPassage
    from nmt_runtime.pipeline.outcome import Alternative
    from nmt_runtime.pipeline.protect.glossary import Glossary
    from nmt_runtime.translator import Sentence, Translation, Translator

# Both libraries read these as they are imported, and every other package of ours imports this one first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

_EXPORTS = {
    "errors": ("DeviceError", "InputError", "ModelError", "NmtError"),
    "languages.detection": ("Guess", "detect_language"),
    "options": ("EngineOptions", "SearchOptions"),
    "passage": ("Flag", "Markup", "Passage", "TranslatedPassage"),
    "pipeline.protect.glossary": ("Glossary",),
    "pipeline.outcome": ("Alternative",),
    "translator": ("Sentence", "Translation", "Translator"),
}
__all__ = [
    "Alternative", "DeviceError", "EngineOptions", "Flag", "Glossary", "Guess", "InputError", "Markup",
    "ModelError", "NmtError", "Passage", "SearchOptions", "Sentence", "TranslatedPassage", "Translation",
    "Translator", "detect_language",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Import on first use, so that a command which needs no model does not wait for onnxruntime."""
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
