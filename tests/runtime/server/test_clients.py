"""Clients that others wrote. Both default to a public server, so each is given ours."""

import os
import shutil
import subprocess
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

SCRIPT = """
import { Translate } from "translate";
const translate = Translate({ engine: "libre", url: process.argv[1] });
console.log(await translate("Grüße to you & me.", { from: "English", to: "German" }));
console.log(await translate("Good weather.", { from: "en", to: "ko" }));
console.log(await translate("Good day.", { from: "en", to: "zu" }).catch((error) => error.message));
"""


def test_libretranslatepy(client):
    api = LibreTranslateAPI(client.url, api_key="unneeded")
    assert api.translate("Grüße to you & me.", "en", "de") == "Grüße ot uoy & em."
    assert api.translate("Good weather.", "auto", "hi") == "मौसम अच्छा है।"
    assert api.detect("Die Kinder spielen heute im Garten.")[0]["language"] == "de"
    assert [each["name"] for each in api.languages()] == ["German", "English", "French", "Hindi", "Korean"]
    with pytest.raises(HTTPError, match="400"):
        api.translate("Good day.", "en", "zu")


def test_translate_from_npm(client):
    node = shutil.which("node") or pytest.skip("needs Node.js")
    folder = os.environ.get("NMT_TEST_NPM") or pytest.skip(
        "needs npm's translate: run `npm install --prefix DIR translate`, and set NMT_TEST_NPM to DIR"
    )
    command = [node, "--input-type=module", "-e", SCRIPT, f"{client.url}/translate"]
    lines = subprocess.check_output(command, cwd=folder, encoding="utf-8", timeout=60).splitlines()
    assert lines[:2] == ["Grüße ot uoy & em.", "파일을 보내 주세요."]
    assert lines[2].startswith("no model translates English to Zulu")
