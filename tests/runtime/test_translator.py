import gc
import os
import subprocess
import sys
import weakref

import pytest

import nmt_runtime
from nmt_runtime import Guess, InputError, ModelError, Passage, Translator, detect_language
from support.scripted_translator import backwards, passage, scripted


def test_layout_is_kept():
    assert (
        scripted(backwards).translate("\tgood day.  \r\n\r\n- red wine\r\n")
        == "\tdoog yad.  \r\n\r\n- der eniw\r\n"
    )


def test_a_repeated_sentence_is_translated_once():
    translator = scripted(backwards)
    assert translator.translate("Open {a} now. Open {b} now.") == "Open {a} won. Open {b} won."
    assert translator.models[0].rounds == [["Open Zorvak now."]]


def test_a_cache_keeps_each_batch_of_an_interrupted_call():
    seen = []

    def interrupted(text):
        seen.append(text)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return backwards(text)

    cache, passages = {}, [passage(f"the {word} one") for word in ("first", "second", "third")]
    with pytest.raises(KeyboardInterrupt):
        scripted(interrupted).translate_passages(passages, cache=cache)
    resumed = scripted(backwards)
    assert resumed.translate_passages(passages, cache=cache) == scripted(backwards).translate_passages(
        passages
    )
    assert resumed.models[0].rounds == [seen[2:]]

    other = scripted(backwards, languages=("en", "fr"))
    other.translate_passages(passages, cache=cache)
    assert len(other.models[0].rounds[0]) == 3


@pytest.mark.parametrize("texts", [["one two. three four.", "", "⟨five⟩ six"], ["***"]])
def test_progress_adds_up_to_the_source(texts):
    steps = []
    translator = scripted(backwards, str.upper, languages=("de", "en", "fr"))
    translator.translate_passages([passage(text) for text in texts], on_progress=steps.append)
    assert sum(steps) == sum(len(text.replace("⟨", "").replace("⟩", "")) for text in texts)
    assert min(steps) >= 0


def test_a_pivot_carries_protected_text_and_skips_what_the_first_leg_could_not_do():
    first = {"Lies Zorvak heute.": "Read Zorvak today."}
    second = {"Read Zorvak today.": "Lis Zorvak ce soir."}
    translator = scripted(lambda text: first.get(text, ""), second.__getitem__, languages=("de", "en", "fr"))
    result = translator.translate_detailed("Lies {datei} heute. Das geht nicht.")
    assert result.text == "Lis {datei} ce soir. Das geht nicht."
    assert [flag.kind for flag in result.flags] == ["empty"]
    assert result.score == pytest.approx(-0.2, abs=0.06)


def test_sentences_of_an_unspaced_source_are_spaced():
    script = {"보내요.": "I send it.", "주세요.": "Give it."}
    assert scripted(script.get, languages=("ko", "en")).translate("보내요.주세요.") == "I send it. Give it."


def test_alternatives_are_restored_and_checked():
    beams = {
        "Take 2 to Zorvak.": [
            "Bring 2 zu Zorvak.",
            "Bring 3 zu Zorvak.",
            "Bring 2 hin.",
            "Nimm zwei zu Zorvak.",
        ],
        "I thank you.": ["Danke.", "Vielen Dank.", "Danke."],
    }
    result = scripted(beams.get).translate_detailed("Take 2 to {name}. I thank you.", alternatives=3)
    assert result.text == "Bring 2 zu {name}. Danke."
    assert [[each.text for each in sentence.alternatives] for sentence in result.sentences] == [
        ["Nimm zwei zu {name}."],
        ["Vielen Dank."],
    ]
    assert [each.text for each in result.alternatives] == [
        "Bring 2 zu {name}. Vielen Dank.",
        "Nimm zwei zu {name}. Danke.",
    ]
    assert result.score > result.alternatives[0].score > result.alternatives[1].score


def test_a_phrasebook_route_flags_each_result():
    result = scripted(backwards, phrasebook=True).translate_detailed("good day")
    assert [flag.kind for flag in result.flags] == ["phrasebook"]


def test_half_a_surrogate_pair_is_refused_with_its_line():
    with pytest.raises(InputError, match="line 4"):
        scripted(backwards).translate_passages([Passage(("bad \ud83d text",), 4)])


def test_load_names_the_install_command():
    with pytest.raises(ModelError, match="nmt-runtime models install en-es"):
        Translator.load("English", "es-ES")


def test_translators_share_a_model_and_let_it_go(t5_small):
    engine = nmt_runtime.EngineOptions(threads=3)
    german, french = (Translator.load("en", target, model=t5_small, engine=engine) for target in ("de", "fr"))
    assert german.models[0] is french.models[0]
    model = weakref.ref(german.models[0])
    del german, french
    gc.collect()
    assert model() is None


def test_the_package_exports_its_names_without_loading_the_engine():
    assert all(getattr(nmt_runtime, name) for name in nmt_runtime.__all__)
    check = "import sys; from nmt_runtime import NmtError; sys.exit('onnxruntime' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.fixture
def guide(tmp_path):
    path = tmp_path / "guide.md"
    path.write_text("# the title\n\nRun `make` now.\n\nThe water is cold.\n")
    return path


def test_a_file_is_translated_in_its_format_and_its_flags_are_returned(guide, tmp_path):
    translator = scripted(lambda text: "" if "water" in text else backwards(text))
    flags = translator.translate_file(str(guide), tmp_path / "out.md")
    assert (tmp_path / "out.md").read_text() == "# eht eltit\n\nRun `make` won.\n\nThe water is cold.\n"
    assert [(flag.kind, flag.line) for flag in flags] == [("empty", 5)]


def test_a_files_format_encoding_and_lines_can_be_named(tmp_path):
    path, out = tmp_path / "a.srt", tmp_path / "b.txt"
    path.write_bytes("We went to the\ncafé by bus.\n".encode("cp437"))
    scripted(backwards).translate_file(path, out, format="text", encoding="cp437", lines=True)
    assert out.read_text("utf-8") == "We tnew ot eht\ncafé yb sub.\n"
    with pytest.raises(InputError, match="lines is for plain text"):
        scripted(backwards).translate_file(path, out, lines=True, force=True)


def test_a_file_is_replaced_only_by_force_and_the_input_never(guide, tmp_path):
    translator, before, out = scripted(backwards), guide.read_text(), tmp_path / "out.md"
    os.link(guide, tmp_path / "link.md")
    for name in (guide, tmp_path / "link.md"):
        with pytest.raises(InputError, match="also the input"):
            translator.translate_file(guide, name, force=True)
    with pytest.raises(InputError, match="not a plain file"):
        translator.translate_file(guide, tmp_path, force=True)
    out.write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        translator.translate_file(guide, out)
    assert (guide.read_text(), out.read_text(), translator.models[0].rounds) == (before, "mine", [])
    translator.translate_file(guide, out, force=True)
    assert out.read_text().startswith("# eht eltit")


def test_an_output_that_appears_meanwhile_is_kept_and_nothing_is_left_behind(guide, tmp_path):
    out = tmp_path / "out.md"
    with pytest.raises(InputError, match="already exists"):
        scripted(lambda text: out.write_text("mine") and backwards(text)).translate_file(guide, out)
    assert (out.read_text(), sorted(tmp_path.iterdir())) == ("mine", [guide, out])


def test_a_file_from_a_phrasebook_is_flagged(guide, tmp_path):
    flags = scripted(backwards, phrasebook=True).translate_file(guide, tmp_path / "out.md")
    assert [flag.kind for flag in flags] == ["phrasebook"]


def test_a_language_is_detected():
    assert detect_language("Wo ist der Bahnhof? Ich muss heute noch nach Hause.") == Guess("de", sure=True)
    assert detect_language("Hotel", among=["French", "ita"]).language in ("fr", "it")
    assert detect_language(" 12 - ") is None
    with pytest.raises(InputError, match="unknown language"):
        detect_language("Hotel", among=["no such thing"])


def test_a_long_job_gives_the_model_work_before_it_is_all_laid_out():
    texts = [f"We saw {number} birds." for number in range(1000)]
    translator = scripted(backwards)
    results = translator.translate_passages(list(map(passage, texts)))
    assert [result.parts for result in results] == [(backwards(text),) for text in texts]
    lots = list(map(len, translator.models[0].rounds))
    assert sum(lots) == 1000 and lots[0] < 500
