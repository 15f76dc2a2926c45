"""The shared cases of short, casual and mixed text, on real Firefox students."""

import json

from nmt_runtime import Translator
from support.cases import faults


def test_the_shared_cases_are_right_or_flagged(students, shared, tmp_path):
    students.install("en-pt", "pt-en")
    cases = [json.loads(line) for line in (shared / "cases/meaning-faults.jsonl").read_bytes().splitlines()]
    translators = {pair: Translator.load(*pair) for pair in {(case["from"], case["to"]) for case in cases}}
    flagged, silent = {}, {}
    for case in cases:
        path, out = tmp_path / case["file"], tmp_path / f"out-{case['file']}"
        path.write_bytes(case["input"].encode())
        flags = translators[case["from"], case["to"]].translate_file(path, out, force=True)
        if list(faults(case, output := out.read_bytes().decode())):
            (flagged if flags else silent)[case["name"]] = output
    assert silent == {}
    assert len(flagged) <= 0.15 * len(cases), flagged
