import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime import settings
from nmt_runtime.errors import InputError
from nmt_runtime.formats.registry import FORMAT_NAMES, format_for
from nmt_runtime.models import store
from nmt_runtime.server.parameters import TextRequest, convert, parse_body
from support import format_samples as samples

ENGLISH = "The children are playing in the garden behind the house."
GERMAN = "Die Kinder spielen heute im Garten hinter dem Haus."
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def test_a_string_gives_a_string(client):
    assert client.translate("Good day.\n\n  See you.\n").json() == {
        "translatedText": "Good yad.\n\n  See uoy.\n",
        "flags": [],
        "route": "English to German with en-de",
    }


def test_a_list_gives_lists_from_one_batch(client, models):
    reply = client.translate(["Good day.", "", "See you."]).json()
    assert reply["translatedText"] == ["Good yad.", "", "See uoy."]
    assert reply["flags"] == [[], [], []]
    assert len(models.batches) == 1


def test_json_forms_and_the_query_string_agree(client):
    fields = {
        "q": "Grüße to you & me.",
        "source": "EN",
        "target": "de-DE",
        "alternatives": "1",
        "api_key": "",
    }
    unescaped = "q=Grüße to you %26 me.&source=en&target=de&alternatives=1".encode()
    replies = [
        client.post("/translate", json=fields | {"format": None}),
        client.post("/translate", content=b"\xef\xbb\xbf" + json.dumps(fields).encode(), headers=JSON),
        client.post("/translate", data=fields),
        client.post("/translate", content=unescaped, headers=FORM),
        client.post("/translate", files={name: (None, value) for name, value in fields.items()}),
        client.post("/translate", params=fields),
    ]
    assert {reply.json()["translatedText"] for reply in replies} == {"Grüße ot uoy & em."}
    assert {len(reply.json()["alternatives"]) for reply in replies} == {1}


def test_a_repeated_form_field_is_a_list(client):
    reply = client.post("/translate", data={"q": ["Good day.", "See you."], "source": "en", "target": "de"})
    assert reply.json()["translatedText"] == ["Good yad.", "See uoy."]


def test_alternatives_follow_the_shape_of_q(client, models):
    listed = client.translate(["Good day.", "See you."], alternatives=1).json()
    assert listed["alternatives"] == [["Good ja yad."], ["See ja uoy."]]
    assert len(models.batches) == 1
    assert client.translate("Good day.", alternatives=2).json()["alternatives"] == [
        "Good ja yad.",
        "Good so yad.",
    ]
    assert client.translate("<p>Good day.</p>", format="html", alternatives=2).json()["alternatives"] == []


def test_html_keeps_its_markup_and_text_is_not_read_as_html(client):
    page = '<p class="note">Good <b>day</b> &amp; night.</p><script>let stay = 1</script>'
    assert client.translate(page, format="html").json()["translatedText"] == (
        '<p class="note">Good <b>yad</b> &amp; thgin.</p><script>let stay = 1</script>'
    )
    declared = client.translate('<meta charset="latin1"><p>Grüße to you.</p>', format="html").json()
    assert "<p>Grüße ot uoy.</p>" in declared["translatedText"]
    assert client.translate("Salt & pepper.").json()["translatedText"] == "Salt & reppep."


def test_auto_names_what_it_detected(client):
    reply = client.translate(GERMAN, "auto", "fr").json()
    assert reply["detectedLanguage"] == {"confidence": 90, "language": "de"}
    assert reply["route"] == "German to French through English, with de-en and en-fr"
    listed = client.translate([f"<p title=x>{ENGLISH}</p>", "Yes."], "auto", format="html").json()
    assert [each["language"] for each in listed["detectedLanguage"]] == ["en", "en"]


def test_an_unsure_guess_is_a_language_that_can_be_translated(client):
    detected = client.translate("Hola", "auto", "fr").json()["detectedLanguage"]
    assert detected["confidence"] < 50 and detected["language"] in ("en", "de", "fr", "ko")


@pytest.mark.parametrize(("q", "source"), [(GERMAN, "auto"), ("Good day.", "de"), ("🙂 12", "auto")])
def test_what_needs_no_model_comes_back_as_it_is(client, models, q, source):
    assert client.translate(q, source).json()["translatedText"] == q
    assert models.loads == []


def test_detect(client):
    assert client.post("/detect", json={"q": GERMAN}).json() == [{"confidence": 90, "language": "de"}]
    assert client.post("/detect", data={"q": "今日はとても良い天気ですね。"}).json()[0]["language"] == "ja"
    assert client.post("/detect", json={"q": ["1", "?"]}).json() == [{"confidence": 0, "language": "en"}]
    assert client.post("/detect", json={}).json() == {"error": "the request lacks q"}


def test_flags_name_the_line_and_the_sentence(client):
    (flag,) = client.translate("Good day.\n\nSee you. The model is mute here.").json()["flags"]
    assert (flag["line"], flag["source"]) == (3, "The model is mute here.")
    assert (flag["kind"], flag["message"]) == ("empty", "the model wrote nothing")


@pytest.mark.parametrize("more", [{}, {"alternatives": 1}, {"format": "html"}])
def test_each_phrasebook_result_is_flagged(client, more):
    reply = client.translate(["Good weather.", "Good weather."], target="hi", **more).json()
    assert reply["translatedText"] == ["मौसम अच्छा है।"] * 2
    assert [[flag["kind"] for flag in flags] for flags in reply["flags"]] == [["phrasebook"]] * 2


def test_languages_list_pivots_and_targets_without_a_way_back(client):
    listed = {each["code"]: each for each in client.get("/languages").json()}
    assert listed["de"] == {"code": "de", "name": "German", "targets": ["de", "en", "fr", "hi", "ko"]}
    assert listed["fr"]["targets"] == ["fr"]


def test_named_models_are_the_only_ones(serve):
    client = serve(chosen=("en-fr",))
    assert [each["code"] for each in client.get("/languages").json()] == ["en", "fr"]
    assert "does not translate English to German" in client.translate("Good day.").json()["error"]


def test_a_missing_model_is_named_and_never_fetched(client, models, monkeypatch):
    monkeypatch.setattr("nmt_runtime.server.directory.FRESH_SECONDS", 1e-6)
    before = sorted(store.home().rglob("*"))
    reply = client.translate("Good day.", target="ro")
    assert reply.status_code == 400 and "nmt-runtime models install en-ro" in reply.json()["error"]
    assert sorted(store.home().rglob("*")) == before
    models.add("en-ro")
    assert client.translate("Good day.", target="ro").json()["translatedText"] == "Good yad."


def test_settings(client):
    settings.save(settings.Settings(target="fr"))
    reply = client.get("/frontend/settings").json()
    assert reply["language"]["target"] == {"code": "fr", "name": "French"}
    assert {format_for(f"a{end}").name for end in reply["supportedFilesFormat"]} == set(FORMAT_NAMES)
    assert (reply["filesTranslation"], reply["keyRequired"], reply["charLimit"]) == (True, False, -1)
    assert client.get("/health").json() == {"status": "ok"}


def test_a_bad_request_gets_400_and_a_reason(client):
    good = {"q": "Good day.", "source": "en", "target": "de"}
    changes = [
        ({"q": ""}, "lacks q"),
        ({"source": None, "target": ""}, "lacks source and target"),
        ({"q": 7}, "q must be a string or a list"),
        ({"q": ["a", ["b"]]}, "q must be a string or a list"),
        ({"format": "pdf"}, "format must be text or html"),
        ({"alternatives": "many"}, "from 0 to 10"),
        ({"alternatives": 11}, "from 0 to 10"),
        ({"target": "x1"}, "unknown language 'x1'"),
        ({"source": "e" * 1000}, "source must be a language code"),
    ]
    bodies = [
        *((json.dumps(good | change).encode(), JSON, reason) for change, reason in changes),
        (b"[]", JSON, "not a JSON object"),
        (b'{"q": "\xff"}', JSON, "not a JSON object"),
        (b'{"q": "\\ud800"}', JSON, "not a JSON object"),
        (b'{"q":' + b"[" * 100_000, JSON, "not a JSON object"),
        (json.dumps(good).encode(), FORM, "needs the header Content-Type"),
        (b"q=Gr%FC%DFe&source=de&target=en", FORM, "not in UTF-8"),
        (b"a&" * 20_000, FORM, "at most 10,000 fields"),
        (b"<q/>", {"Content-Type": "text/xml"}, "JSON or a form"),
        (b"nonsense", {"Content-Type": "multipart/form-data"}, "boundary"),
        (b"nonsense", {"Content-Type": "multipart/form-data; boundary=x"}, "multipart"),
    ]
    for body, headers, reason in bodies:
        reply = client.post("/translate", content=body, headers=headers)
        assert (reply.status_code, reason in reply.json()["error"]) == (400, True), (body[:60], reply.text)
    assert (client.get("/translate").status_code, client.get("/nothing").json()) == (
        405,
        {"error": "Not Found"},
    )


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3
)


@given(
    st.dictionaries(st.sampled_from(["q", "source", "target", "format", "alternatives", "other"]), _VALUES)
)
def test_any_fields_are_accepted_or_refused_with_a_reason(fields):
    try:
        request = convert(fields, TextRequest)
    except InputError as error:
        assert str(error).split()[2 if "must" in str(error) else 3] in TextRequest.__struct_fields__
    else:
        assert request.q == fields["q"]


@given(st.sampled_from(["application/json", "application/x-www-form-urlencoded", ""]), st.binary())
def test_any_body_is_parsed_or_refused(media_type, body):
    try:
        assert isinstance(parse_body(media_type, body), dict)
    except InputError as error:
        assert str(error)


FILES = {
    "a.txt": b"Good day.\r\n",
    "a.md": b"# Good day.\n",
    "a.html": b"<p>Good day.</p>",
    "a.srt": b"1\n00:00:01,000 --> 00:00:02,000\nGood day.\n",
    "a.vtt": b"WEBVTT\n\n00:01.000 --> 00:02.000\nGood day.\n",
    "a.po": b'msgid "Good day."\nmsgstr ""\n',
    "a.json": b'{"greeting": "Good day."}',
    "a.docx": samples.docx(samples.paragraph(samples.run("Good day."))),
    "a.epub": samples.epub("<p>Good day.</p>"),
}


def test_every_format_goes_up_and_comes_down(client):
    assert {format_for(name).name for name in FILES} == set(FORMAT_NAMES)
    for name, content in FILES.items():
        download = client.get(client.upload(name, content).json()["translatedFileUrl"])
        assert f'filename="{name.replace(".", ".de.")}"' in download.headers["content-disposition"]
        parts = samples.unzipped(download.content).values() if format_for(name).zipped else [download.content]
        assert any(b"Good yad." in part for part in parts), name


def test_a_file_is_detected_then_read_in_its_code_page(client):
    reply = client.upload("a.txt", f"Grüße. {GERMAN}".encode("cp1252"), "auto", "en").json()
    assert reply["detectedLanguage"]["language"] == "de"
    assert client.get(reply["translatedFileUrl"]).text.startswith("Grüße. Die Kinder neleips")
    stated = client.upload("a.txt", "Grüße to you.".encode("cp850"), encoding="cp850").json()
    assert client.get(stated["translatedFileUrl"]).text == "Grüße ot uoy."


def test_a_file_of_many_lots_keeps_its_order(client, monkeypatch):
    monkeypatch.setattr("nmt_runtime.pipeline.driver._FIRST_LOT", 7)
    text = "".join(f"Good {'very ' * (number % 9)}day {number + 100}.\n\n" for number in range(12))
    url = client.upload("a.txt", text.encode()).json()["translatedFileUrl"]
    assert client.get(url).text == text.replace("very", "yrev").replace("day", "yad")


def test_a_bad_file_gets_400_and_a_reason(client):
    replies = {
        "PDF files cannot": client.upload("a.pdf", b"%PDF-1.7"),
        "binary": client.upload("a.txt", bytes(100)),
        "give the file the extension .epub": client.upload("a.txt", FILES["a.epub"]),
        "give the parameter encoding": client.upload("a.txt", b"caf\xe9", encoding="utf-8"),
        "German to German needs no": client.upload("a.txt", GERMAN.encode(), "auto"),
        "lacks file": client.post("/translate_file", data={"source": "en", "target": "de"}),
        "one named file": client.post("/translate_file", json={"source": "en", "target": "de", "file": "a"}),
    }
    for reason, reply in replies.items():
        assert (reply.status_code, reason in reply.json()["error"]) == (400, True), reply.text


def test_a_phrasebook_translates_a_file_only_when_asked(serve):
    refusal = serve().upload("a.txt", b"Good weather.", target="hi")
    assert refusal.status_code == 400 and "serve --model starter" in refusal.json()["error"]
    reply = serve(chosen=("starter",)).upload("a.txt", b"Good weather.", target="hi").json()
    assert [flag["kind"] for flag in reply["flags"]] == ["phrasebook"]


def test_file_in_another_language_is_refused(client):
    text = "Nous ne serons pas là avant midi.\n\nLe train arrive avec une heure de retard ce matin.\n"
    assert "seems to be French, not English" in client.upload("a.txt", text.encode()).json()["error"]
