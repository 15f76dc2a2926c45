"""Repairs for the quirks of particular models. A manifest lists the ones that help each direction."""

from enum import StrEnum

from nmt_runtime.languages import ENGLISH, get_language
from nmt_runtime.models.manifest import Direction, Manifest


class Remedy(StrEnum):
    HALLUCINATIONS = "hallucinations"  # score a doubtful output again without its source
    LEADS = "leads"  # show a sentence that failed as a line of a list
    QUOTATIONS = "quotations"  # translate alone the quoted words that were copied
    FIRST_WORD = "first-word"  # try a first word that was copied again, in lower case
    LETTERS = "letters"  # fill in the letters that the model cannot write


# On Firefox's students the others find nothing, and a lead can cost a sentence its "not".
_FOR_STUDENTS = (Remedy.FIRST_WORD,)


def remedies_for(manifest: Manifest, direction: Direction) -> tuple[str, ...]:
    """Those that the manifest lists. Without a list, a model whose quirks are not known gets them all."""
    if direction.remedies is not None:
        return direction.remedies
    is_student = manifest.network.get("decoder", {}).get("ssru")
    usual = _FOR_STUDENTS if is_student else tuple(Remedy)
    # Other languages borrow words from English, so it is mostly English words that models learn to copy.
    return tuple(
        str(each)
        for each in usual
        if each != Remedy.FIRST_WORD or get_language(direction.source).code == ENGLISH
    )
