"""Judges an output by the keys of a case in ../shared/cases."""

import re


def faults(case, output):
    source = case["input"]
    yield from (
        f"keeps {text!r}" for text in case.get("keeps", ()) if output.count(text) != source.count(text)
    )
    yield from (f"has {pattern!r}" for pattern in case.get("has", ()) if not re.search(pattern, output))
    yield from (f"lacks {pattern!r}" for pattern in case.get("lacks", ()) if re.search(pattern, output))
    if case.get("same") and output != source:
        yield "same"
    if "lines" in case and len(output.splitlines()) != case["lines"]:
        yield "lines"
    if "max_ratio" in case and len(output) > case["max_ratio"] * len(source):
        yield "max_ratio"
