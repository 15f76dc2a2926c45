"""BLEU and chrF, by sacreBLEU."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from nmt_runtime.errors import InputError
from nmt_runtime.languages import get_language


@dataclass(frozen=True, slots=True)
class Scores:
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str


def score(hypotheses: Sequence[str], references: Sequence[str], target_language: str) -> Scores:
    """Corpus scores from 0 to 100, against one reference for each hypothesis."""
    from sacrebleu import BLEU, CHRF

    if len(hypotheses) != len(references):
        raise InputError(f"{len(hypotheses)} translations cannot be scored by {len(references)} references")
    if not hypotheses:
        raise InputError("there is nothing to score")
    # Hangul syllables and Devanagari nuktas each have two spellings that look alike.
    found, wanted = (
        [unicodedata.normalize("NFC", text) for text in side] for side in (hypotheses, references)
    )
    bleu = BLEU(tokenize=get_language(target_language).bleu_tokenizer, force=True)
    chrf = CHRF()
    return Scores(
        bleu=bleu.corpus_score(found, [wanted]).score,
        chrf=chrf.corpus_score(found, [wanted]).score,
        bleu_signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
    )
