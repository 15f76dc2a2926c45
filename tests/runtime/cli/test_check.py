import json
from pathlib import Path

import pytest

from nmt_runtime.pipeline.checks.review import review

SOURCE = "The ticket costs 25 euros.\n\nTake 20 mg in March.\nSee https://example.org/a1 for help.\n"
GOOD = "El billete cuesta 25 euros.\n\nTome 20 mg en marzo.\nVea https://example.org/a1 para ayuda.\n"
BAD = "El billete cuesta 25 euros.\n\nTome 20 g en mayo.\nVea https://example.org/a12 para ayuda.\n"


@pytest.fixture
def check(command, write):
    def run(translation, *arguments):
        files = write("a.txt", SOURCE), write("b.txt", translation)
        return command("check", *files, "--from", "en", "--to", "es", *arguments)

    return run


def test_a_sound_translation_passes(check):
    result = check(GOOD, "--strict")
    assert (result.status, result.out, result.err) == (0, "", "Nothing was flagged in 4 lines.\n")


def test_every_fault_is_reported_with_its_line_and_only_strict_fails(check):
    assert check(BAD).status == 0
    result = check(BAD, "--strict", "--report", "-")
    report = json.loads(result.out)
    assert result.status == 3 and "a.txt:3: the translator changed a number" in result.err
    assert [(flag["line"], flag["kind"]) for flag in report["flags"]] == [
        (3, "numbers"),
        (3, "units"),
        (4, "protected"),
    ]
    assert report["files"] == [
        {"file": "a.txt", "output": "b.txt", "status": "checked", "source": "en", "target": "es"}
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_as_windows_saves_them(check, encoding):
    saved = GOOD.replace("Vea", "Véase").replace("\n", "\r\n") + "\r\n"
    assert check(saved.encode(encoding), "--strict").status == 0


@pytest.mark.parametrize(
    ("translation", "message"), [("Uno.\nDos.\n", "4 lines and b.txt has 2"), ("", "0 lines against 4")]
)
def test_unequal_lengths_are_an_error_with_both_counts(check, translation, message):
    result = check(translation)
    assert result.status == 1 and message in result.errors[0]


def test_a_report_replaces_a_file_only_by_force_and_never_an_input(check, write):
    write("r.json", "old")
    assert "already exists" in check(BAD, "--report", "r.json").errors[0]
    assert "also an input" in check(BAD, "--report", "b.txt", "--force").errors[0]
    check(BAD, "--report", "r.json", "--force")
    assert len(json.loads(Path("r.json").read_text())["flags"]) == 3


def test_a_language_without_data_is_named(command, write):
    result = command(
        "check", write("a", "Two dogs.\n"), write("b", "Mbwa wawili.\n"), "--from", "en", "--to", "sw"
    )
    assert result.status == 0 and "not checked in Swahili" in result.err


@pytest.mark.parametrize(
    ("source", "translation", "kinds"),
    [
        ("Hello %s, you have {count} files.", "Tienes {count} archivos, hola %s.", []),
        ("Hello %s, you have {count} files.", "Hola %s, tienes {cuenta} archivos.", ["protected"]),
        ("Hello %s, welcome back.", "Hola %s, bienvenido %s.", ["protected"]),
        ("Hello, welcome back.", "Hola %s, bienvenido.", ["protected"]),
        ("Press <b>Save</b> now.", "Pulse <b>Guardar</b> ahora.", []),
        ("Press <b>Save</b> now.", "Pulse <b>Guardar ahora.", ["protected"]),
        ("Install 2.14.1 today.", "Instale 2.14.12 hoy.", ["protected"]),
        ("It is due on 03/14/2026.", "Vence el 14 de marzo de 2026.", []),
        ("It is due on 03/14/2026.", "Vence el 15/03/2026.", ["numbers"]),
        ("total += values[i];", "total += values[i];", []),
        ("1,250.50", "1.250,05", ["numbers"]),
        ("The water is cold.", "The water is cold.", ["copied"]),
        ("The water is cold.", " ", ["empty"]),
        ("", "El agua está fría.", ["invented"]),
        ("Вода в этой реке очень холодная даже летом.", "El agua de este río es muy fría.", ["language"]),
    ],
)
def test_a_line_is_protected_and_checked_as_in_translating(source, translation, kinds):
    assert review(source, translation, "en", "es") == kinds
