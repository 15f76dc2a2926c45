"""Tags and terms with a model that aligns. It cannot translate a phrase alone, so only its links can help."""

import numpy as np
import pytest

from nmt_runtime import Glossary
from nmt_runtime.engine.protocol import Reading
from support.scripted_translator import scripted, translate

ORIGINS = {"die": "the", "alte": "old", "aus": "wooden", "Holz": "wooden", "Brücke": "bridge", "fiel": "fell"}


def aligning(script, *, origins=ORIGINS, unlikely=(), glossary=None):
    """Each piece of an output word looks at its origin. A phrase in `unlikely` lowers every score."""
    translator = scripted(script, glossary=glossary)
    (model,) = translator.models
    pieces = model.source_vocabulary.pieces

    def words(ids):
        found = "".join(pieces[each] for each in ids).split("▁")[1:]
        return np.array([word.strip(".") for word in found for _ in "▁" + word] + [""])

    def reading(source, output):
        links = np.array([words(source) == origins.get(word, word) for word in words(output)], np.float32)
        is_unlikely = any(each in model.target_vocabulary.decode(output) for each in unlikely)
        return Reading([-1.0 * is_unlikely] * len(output), links / links.sum(1, keepdims=True).clip(1))

    model.aligns, model.read = True, lambda pairs, _: [reading(*pair) for pair in pairs]
    return translator


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Then the old wooden ⟨bridge⟩ fell.", "Dann fiel die alte ⟨Brücke⟩ aus Holz."),
        ("Then the ⟨old wooden⟩ bridge fell.", "Dann fiel die ⟨alte Brücke aus Holz⟩."),
        ("Then ⟨the ⟨old⟩ wooden bridge⟩ ⟨fell⟩.", "Dann ⟨fiel⟩ ⟨die ⟨alte⟩ Brücke aus Holz⟩."),
    ],
)
def test_pairs_follow_the_links(text, expected):
    def script(sentence):
        return (
            "Dann fiel die alte Brücke aus Holz." if sentence.startswith("Then the old wooden b") else "xyz"
        )

    assert translate(aligning(script), text) == (expected, [])


def test_a_pair_without_a_link_is_flagged():
    translator = aligning(
        lambda text: "Dann fiel die Brücke." if text.endswith("old bridge fell.") else "xyz"
    )
    assert translate(translator, "Then the ⟨old⟩ bridge fell.")[1] == ["markup"]


@pytest.mark.parametrize(
    ("beam", "own"),
    [
        (["Dann fiel die Steg.", "Dann fiel der Steg."], "Dann fiel die Brücke."),
        (["Dann fiel die Steg."], "Dann fiel der Brücke."),
    ],
)
def test_the_likeliest_wording_with_the_term_is_taken(beam, own):
    outputs = {"Then the Steg fell.": beam, "Then the bridge fell.": own}
    translator = aligning(
        lambda text: outputs.get(text, "xyz"), unlikely=["die Steg"], glossary=Glossary({"bridge": "Steg"})
    )
    assert translate(translator, "Then the bridge fell.") == ("Dann fiel der Steg.", [])
