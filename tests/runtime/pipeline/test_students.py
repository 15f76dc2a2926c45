"""The whole pipeline on real Firefox students."""

import re

import pytest
from msgspec.structs import replace

from nmt_runtime import Glossary, Translator
from nmt_runtime.models.manifest import read_manifest
from nmt_runtime.pipeline.remedies import remedies_for
from support.scripted_translator import passage, translate, written

# Each source, and a pattern that any good translation matches.
FROM_ENGLISH = {
    "The bus has 52 seats. The room costs 90 euros.": r"52 (lugares|assentos)\. .*custa 90 euros\.$",
    "Invoice QX-20417 comes to 2,340.75 dollars.": r"QX-20417 .*2\.?340,75",
    "Hello {{name}}, %d books are waiting in %(room)s.": r"^Olá.*\{\{name\}\}, %d livros .*%\(room\)s",
    "Edit ~/.config/app.toml or write to help@example.org.": r"~/\.config/app\.toml ou .*help@example\.org",
    "The soup is hot 🍲 Please bring 3 spoons 🙏🏾": r"sopa .*🍲 .*(3|três) colheres.*🙏🏾$",
    "DO NOT FEED THE ANIMALS": r"^NÃO [^a-z]*ANIMAIS$",
    "Please CLOSE THE DOOR when you leave.": r"FECHE A PORTA quando",
    "Why Small Towns Are Growing Again": r"cidades.* crescendo",
    "Lend me some money.": r"^(?!.*Lend).*dinheiro",
    "We have ⟨not⟩ sold the ⟨old⟩ house.": r"⟨[Nn]ão⟩ .*⟨(velha|antiga)⟩",
    "Read our ⟨privacy policy⟩ and run ◊ before you continue.": r"⟨política de privacidade⟩ e .*◊ antes",
    "The ⟨government⟩ raised taxes.": r"^O ⟨governo⟩ ",
    "The ⟨old wooden⟩ bridge was closed.": r"⟨(antiga|velha) ponte de madeira⟩",
    "You can ⟨download the ⟨latest⟩ version⟩ from our site.": r"⟨baixar a versão ⟨mais recente⟩⟩",
    "Run ◊ to get the ⟨latest⟩ version.": r"◊ .*versão ⟨mais recente⟩",
    "No, no, not that one!": r"^Não, não, .*não",
}
FROM_PORTUGUESE = {
    "O quarto custa 1.250,50 euros por mês.": r"room costs .*1,250\.50",
    "Envie {arquivo} para ana@example.org amanhã.": r"^Send \{arquivo\} to ana@example\.org tomorrow",
    "Por favor, FECHE A PORTA quando sair.": r"CLOSE THE DOOR when",
    "Vendemos a ⟨casa⟩ ontem.": r"sold the ⟨house⟩ yesterday",
}


@pytest.fixture(scope="module")
def results(student_en_pt, student_pt_en):
    found = {}
    for languages, model, cases in (
        (("en", "pt"), student_en_pt, FROM_ENGLISH),
        (("pt", "en"), student_pt_en, FROM_PORTUGUESE),
    ):
        translated = Translator.load(*languages, model=model).translate_passages(list(map(passage, cases)))
        found |= zip(cases, translated, strict=True)
    return found


@pytest.mark.parametrize(("text", "pattern"), (FROM_ENGLISH | FROM_PORTUGUESE).items())
def test_hard_sentences_come_through_without_a_flag(results, text, pattern):
    assert re.search(pattern, written(results[text].parts))
    assert results[text].flags == ()


def test_a_glossary_gives_its_term(student_en_pt):
    translator = Translator.load("en", "pt", model=student_en_pt, glossary=Glossary({"phone": "telemóvel"}))
    assert re.search("(comprei|Comprei) .*telemóvel", translator.translate("I bought a phone yesterday."))


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("The invoice was sent yesterday.", "^A nota fiscal foi enviada ontem"),
        ("Please check the ⟨invoice⟩ and the phone.", " a ⟨nota fiscal⟩ e o telemóvel"),
        ("The file is in the other file.", "^A ficha .*outra ficha"),
        ("Invoice", "^Nota fiscal$"),
        ("Invoice and payment", "^Nota fiscal e pagamento$"),
    ],
)
def test_a_term_agrees_with_its_sentence(student_en_pt, text, pattern):
    glossary = Glossary({"invoice": "nota fiscal", "phone": "telemóvel", "file": "ficha"})
    translation, flags = translate(Translator.load("en", "pt", model=student_en_pt, glossary=glossary), text)
    assert re.search(pattern, translation) and not flags


def test_a_student_that_was_installed_without_a_list_gets_its_remedies(student_en_pt, student_pt_en):
    manifests = map(read_manifest, (student_en_pt, student_pt_en))
    found = [remedies_for(each, replace(each.directions[0], remedies=None)) for each in manifests]
    assert found == [("first-word",), ()]


def test_a_file_is_translated(student_en_pt, tmp_path):
    (tmp_path / "a.html").write_text("<p>We sold the <b>house</b> yesterday.</p>")
    flags = Translator.load("en", "pt", model=student_en_pt).translate_file(
        tmp_path / "a.html", tmp_path / "b.html"
    )
    assert "<b>casa</b> ontem.</p>" in (tmp_path / "b.html").read_text("utf-8") and not flags
