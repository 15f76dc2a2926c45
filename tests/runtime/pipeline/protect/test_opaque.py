"""Keys, hashes and encoded data never reach a model, and come back byte for byte."""

import base64
import json
import random
import re
import textwrap
import uuid

import pytest

from nmt_runtime.pipeline.protect.opaque import find_opaque
from support.scripted_translator import backwards, scripted


def encoded(seed, size):
    return base64.b64encode(random.Random(seed).randbytes(size)).decode()


def tokens(seed):
    data = random.Random(seed).randbytes(64)
    safe = base64.urlsafe_b64encode(data).decode().rstrip("=")
    return [
        encoded(seed, 32),
        encoded(seed, 33),
        data[:20].hex(),
        data[:32].hex().upper(),
        str(uuid.UUID(bytes=data[:16])),
        data[:16].hex(":"),
        f"ghp_{safe[:35]}x",
        f"eyJ{safe[:17]}.eyJ{safe[17:50]}.{safe[50:]}",
        f"$2b$12${encoded(seed, 39).replace('+', '.')}x",
        f"ssh-ed25519 AAAA{encoded(seed, 48)}",
    ]


def blocks(seed):
    body = "\n".join(textwrap.wrap(encoded(seed, 144 + seed), 64))
    return [
        f"-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----",
        f"-----BEGIN PGP MESSAGE-----\nVersion: one two\n\n{body}\n=abCd\n-----END PGP MESSAGE-----",
        f"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n{body}\n-----END RSA PRIVATE KEY-----",
        body,
        f"ssh-rsa AAAA{encoded(seed, 200)} laptop",
    ]


FILES = {
    "txt": lambda text: text,
    "md": lambda text: text,
    "html": lambda text: f"<p>{text}</p>",
    "json": lambda text: json.dumps({"key": text}),
    "po": lambda text: f'msgid {json.dumps(text)}\nmsgstr ""',
    "srt": lambda text: f"1\n00:00:01,000 --> 00:00:02,000\n{text}",
}


def through(tmp_path, extension, text):
    """The translated text, and all that the model saw."""
    seen = []
    translator = scripted(lambda sentence: seen.append(sentence) or backwards(sentence))
    source, out = tmp_path / f"a.{extension}", tmp_path / f"b.{extension}"
    source.write_bytes(f"{FILES[extension](text)}\n".encode())
    assert translator.translate_file(source, out, force=True) == ()
    written = out.read_bytes().decode()
    if extension == "po":
        written = "".join(map(json.loads, re.findall(r'".*"', written.rpartition("msgstr")[2])))
    return json.loads(written)["key"] if extension == "json" else written, " ".join(seen)


@pytest.mark.parametrize("extension", FILES)
@pytest.mark.parametrize("sentence", ["Please paste {} into the form.", "Please paste this: {}", "{}"])
def test_a_token_is_never_shown_and_comes_back(tmp_path, extension, sentence):
    for token in (token for seed in range(2) for token in tokens(seed)):
        written, seen = through(tmp_path, extension, sentence.format(token))
        assert token in written
        assert ("etsap" in written) == ("paste" in sentence)
        assert not any(token[start : start + 5] in seen for start in range(len(token) - 4))


@pytest.mark.parametrize("extension", FILES)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_block_keeps_its_lines(tmp_path, extension, gap):
    for block in (block for seed in range(4) for block in blocks(seed)):
        if extension == "srt" and "\n\n" in block + gap:  # which would end the cue
            block, gap = block.replace("\n\n", "\n"), "\n"
        text = f"Please paste all of the lines below into the form on that page{gap}{block}{gap}Then send it."
        written, seen = through(tmp_path, extension, text)
        assert f"\n{block}\n" in written
        assert "etsap" in written
        assert "dnes" in written
        assert set(seen.split()) <= set(text.replace(block, "").split())


@pytest.mark.parametrize("extension", ["txt", "md"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_block_keeps_other_line_ends(tmp_path, extension, end):
    block = f"\n{blocks(1)[0]}\n".replace("\n", end)
    written, _ = through(tmp_path, extension, f"Please paste this.{block}Then send it.")
    assert written == f"Please etsap siht.{block}Then dnes ti.\n"


def test_a_hash_that_wrapping_left_alone_stays_in_its_sentence(tmp_path):
    digest = random.Random(0).randbytes(32).hex()
    text = f"The checksum of the file that you have just downloaded must be\n{digest}\nand stay so."
    written, seen = through(tmp_path, "txt", text)
    assert digest in written
    assert re.fullmatch(r"The .* must be \S+ and stay so\.", seen)


def test_nearly_all_random_tokens_are_found():
    drawn = [encoded(seed, size) for seed in range(300) for size in (16, 18, 24)]
    assert sum(find_opaque(token) == [(0, len(token))] for token in drawn) >= 0.99 * len(drawn)


@pytest.mark.parametrize(
    "word",
    [
        "Rindfleischetikettierungsüberwachungsaufgabenübertragungsgesetz",
        "DONAUDAMPFSCHIFFFAHRTSGESELLSCHAFTSKAPITAEN",
        "lentokonesuihkuturbiinimoottoriapumekaanikkoaliupseerioppilas",
        "muvaffakiyetsizleştiricileştiriveremeyebileceklerimizdenmişsinizcesine",
        "COVID-19-Schutzmaßnahmen-Ausnahmenverordnung",
        "CO2-Emissionshandelssystem",
        "1990s-to-2000s-era",
        "input/output/processing",
        "defaced",
        "H7N9-Vogelgrippevirus",
        "MitarbeiterInnenversammlung",
        "100jährigesJubiläum",
    ],
)
def test_a_long_word_is_a_word(word):
    assert find_opaque(f"A1 {word} B2") == []
