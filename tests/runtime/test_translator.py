import gc
import subprocess
import sys
import weakref

import pytest

import nmt_runtime
from nmt_runtime import InputError, ModelError, Passage, Translator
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
    def interrupted(text):
        if "third" in text:
            raise KeyboardInterrupt
        return backwards(text)

    cache, passages = {}, [passage(f"the {word} one") for word in ("first", "second", "third")]
    with pytest.raises(KeyboardInterrupt):
        scripted(interrupted).translate_passages(passages, cache=cache)
    resumed = scripted(backwards)
    assert resumed.translate_passages(passages, cache=cache) == scripted(backwards).translate_passages(
        passages
    )
    assert resumed.models[0].rounds == [["the third one"]]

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
        "Thank you.": ["Danke.", "Vielen Dank.", "Danke."],
    }
    result = scripted(beams.get).translate_detailed("Take 2 to {name}. Thank you.", alternatives=3)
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
