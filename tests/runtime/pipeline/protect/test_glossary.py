import pytest

from nmt_runtime import Glossary, InputError
from nmt_runtime.formats.glossary import read_glossary
from support.scripted_translator import backwards, scripted, translate

TERMS = {"key ring": "Schlüsselbund", "Acme, Inc.": None, "tray": "Fach"}


def read(tmp_path, content, encoding="utf-8", languages=("en", "de")):
    path = tmp_path / "terms.csv"
    path.write_bytes(content.encode(encoding))
    return read_glossary(path, *languages).terms


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        'key ring,Schlüsselbund\n"Acme, Inc."\ntray,Fach\n',
        '```csv\nkey ring,Schlüsselbund\n"Acme, Inc."\ntray,Fach\n```\n',
        "key ring\tSchlüsselbund\r\nAcme, Inc.\t\r\n\r\ntray\tFach",
        "sep=;\nSource;Target\n key  ring ; Schlüsselbund ;\nAcme, Inc.;;\n;;\ntray;Fach;\n",
        'Our terms,,\nGerman,Note,en-GB\nSchlüsselbund,,key ring\n,a name,"Acme, Inc."\nFach,,tray\n',
    ],
)
def test_a_glossary_reads_the_same_however_it_was_saved(tmp_path, content, encoding):
    assert read(tmp_path, content, encoding) == TERMS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tray,Fach\ntray,Tablett\n", "line 2 gives 'tray' a second translation"),
        ("tray,Fach\nAcme, Inc.,Acme\n", "line 2 has too many columns"),
        ("tray,Fach\n,Tablett\n", "line 2 needs a term"),
        ('tray,Fach\n"key,Schlüssel\ndoor,Tür\n', "quotation mark"),
        ("en,fr\ntray,bac\n", "no column for German"),
        ("\n\n", "no terms"),
        ("\0\1\2\3\0\0\0", "binary"),
    ],
)
def test_a_glossary_that_cannot_be_trusted_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "header",
    ["En,Pt Br", "en us,pt br", "English,PT / BR", "Source,pt - BR", "English - US,Portuguese - Brazil"],
)
def test_a_header_may_write_its_tags_loosely(tmp_path, header):
    assert read(tmp_path, f"{header}\ntray,bandeja\n", languages=("en", "pt-BR")) == {"tray": "bandeja"}


def test_words_with_the_shape_of_a_tag_are_terms(tmp_path):
    assert read(tmp_path, "en bloc,de suite\nit is,es ist\n") == {"en bloc": "de suite", "it is": "es ist"}


def test_a_missing_glossary_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read the glossary .*none\.csv"):
        read_glossary(tmp_path / "none.csv", "en", "de")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("put the key\nring on the tray", "put eht Bund no eht ablage"),
        ("Tray and key are here.", "Ablage dna Taste era ereh."),
        ("the TRAY is stray", "the ABLAGE si yarts"),
        ("tray", "ablage"),
        ("Tray", "Ablage"),
        ("1. ⟨Tray⟩:", "1. ⟨Ablage⟩:"),
        ('"Tray" is here.', '"Ablage" si ereh.'),
        ("see the Tray here", "see eht ablage ereh"),
        ("Phone is here.", "iPhone si ereh."),
        ("use Blue sky for blue sky", "use Blue sky rof eulb yks"),
        ("see tray_id at https://a.org/tray", "see tray_id ta https://a.org/tray"),
    ],
)
def test_terms_are_required_as_whole_words(text, expected):
    glossary = Glossary(
        {"key ring": "Bund", "key": "Taste", "tray": "ablage", "Blue sky": None, "phone": "iPhone"}
    )
    assert translate(scripted(backwards, glossary=glossary), text) == (expected, [])


def test_another_form_of_a_term_is_flagged_when_it_comes_out_differently():
    glossary = Glossary({"tray": "Ablage"})
    assert translate(scripted(lambda _: "Die Tabletts hier", glossary=glossary), "The trays here")[1] == [
        "glossary"
    ]
    assert translate(scripted(lambda _: "Die Ablagen hier", glossary=glossary), "The trays here")[1] == []


def test_a_korean_term_is_found_before_its_particle():
    translator = scripted(
        {"dossier을 보내요.": "I send the dossier."}.get,
        languages=("ko", "en"),
        glossary=Glossary({"파일": "dossier"}),
    )
    assert translate(translator, "파일을 보내요.") == ("I send the dossier.", [])
