import io

import pytest
from sentencepiece import SentencePieceTrainer

from nmt_runtime import Translator
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.models.manifest import Direction
from nmt_runtime.pipeline.placeholders import Segment
from nmt_runtime.pipeline.restore.casing import capitals
from nmt_runtime.pipeline.restore.spelling import Alphabet


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("O boleto NÃO pode ser pago.", "not", "NÃO"),
        ("ATENÇÃO: o prazo acaba hoje.", "deadline", "ATENÇÃO"),
        ("Êxito total na operação.", "Total success", "Êxito"),
        ("Ele mora em SÃO PAULO desde ontem.", "São Paulo", "PAULO"),
        ("Ele mora no 3º andar, na 2ª porta.", "3rd floor", "ª"),
        ("É o 25º aniversário da loja.", "25th", "º"),
        ("Ele tem 38º de febre.", "°", "38th"),
        ("A empresa ÖBB comprou o trem.", "ÖBB", "öbb"),
        ("A área tem 10² metros.", "10²", "102"),
    ],
)
def test_a_student_reads_what_its_vocabulary_has_in_another_form(student_pt_en, text, wanted, unwanted):
    translation = Translator.load("pt", "en", model=student_pt_en).translate_detailed(text)
    assert wanted in translation.text and unwanted not in translation.text
    assert not translation.flags


def test_ordinals_are_raised_again_but_a_seat_is_not(student_en_pt):
    translator = Translator.load("en", "pt", model=student_en_pt)
    assert "3º andar" in translator.translate("He lives on the 3rd floor.")
    assert "3a " in translator.translate("Seat 3a is free.")


def test_capitals_follow_the_language():
    assert [capitals("iyi ılık", tag) for tag in ("tr", "az-AZ", "de")] == [
        "İYİ ILIK",
        "İYİ ILIK",
        "IYI ILIK",
    ]


@pytest.mark.parametrize("byte_fallback", [False, True])
@pytest.mark.parametrize(
    ("language", "corpus", "text", "shown"),
    [
        ("ru", "он ещё не ЕЩ пришёл", "он ЕЩЁ не пришёл", "он ещё не пришёл"),
        ("tr", "bu iyi değil", "bu DEĞİL", "bu değil"),
        ("zh", "二〇二四年", "二〇二四年", "二〇二四年"),
    ],
)
def test_what_can_be_read_is_judged_alike_in_every_script(language, corpus, text, shown, byte_fallback):
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([corpus] * 20), model_writer=model, model_type="bpe", character_coverage=1.0,
        vocab_size=400, hard_vocab_limit=False, byte_fallback=byte_fallback, minloglevel=2, num_threads=1,
    )  # fmt: skip
    vocabulary = Vocabulary.from_sentencepiece(model.getvalue())
    alphabet = Alphabet(vocabulary, vocabulary, Direction(source=language, target="en", start_id=0))
    assert alphabet.hide_unreadable(text, Segment(text)) == (shown, False)
