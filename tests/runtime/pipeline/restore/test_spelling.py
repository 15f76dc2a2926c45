import pytest

from nmt_runtime import Translator
from nmt_runtime.pipeline.restore.casing import capitals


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
