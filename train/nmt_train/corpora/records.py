"""Corpora that name each sentence's language: TMX and JSON Lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from lxml import etree

from nmt_runtime.errors import InputError
from nmt_train.corpora.sources import open_corpus, read_lines
from nmt_train.recipe.schema import language_of

Record = dict[str, str]  # a sentence for each language code, or for a label that is no language

_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODES = ("{*}bpt", "{*}ept", "{*}it", "{*}ph", "{*}ut")  # these hold the original file's markup


def read_tmx(path: Path) -> Iterator[Record]:
    with open_corpus(path) as file:
        try:
            for _, unit in etree.iterparse(file, tag="{*}tu", resolve_entities="internal", no_network=True):
                etree.strip_elements(unit, *_NATIVE_CODES, with_tail=False)
                yield {
                    language_of(variant.get(_XML_LANGUAGE) or variant.get("lang", "")): "".join(
                        segment.itertext()
                    )
                    for variant in unit.iterfind("{*}tuv")
                    for segment in variant.iterfind("{*}seg")
                }
                unit.clear()
                while unit.getprevious() is not None:
                    del unit.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise InputError(f"this is not valid TMX: {error.msg}") from error


def read_json_lines(path: Path, language: str | None = None) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path, language), start=1):
        if not line.strip():
            continue
        try:
            record = msgspec.json.decode(line, type=dict[str, Any])
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}: line {number} is not one JSON object: {error}") from error
        sides = record["translation"] if isinstance(record.get("translation"), dict) else record
        yield {language_of(label): text for label, text in sides.items() if isinstance(text, str)}
