import json
import unicodedata

import pytest
import sacrebleu

from nmt_runtime.jobs.scoring import score

SOURCE = ["we went to the", "market on a cold day.", "", "one\u2028two and three\rfour"]


@pytest.fixture
def evaluate(command):
    return lambda *arguments: command("evaluate", "--from", "en", "--to", "de", *arguments)


def test_scores_are_sacrebleus_line_for_line(evaluate, write):
    references = ["WE WENT TO A", "MARKET ON A COLD DAY.", "", "ONE TWO AND THREE FIVE"]
    write("s.en", "\n".join(SOURCE)), write("r.de", ("\r\n".join(references) + "\r\n\r\n").encode("utf-16"))
    scores = json.loads(evaluate("s.en", "r.de", "--json").out)
    hypotheses = [line.upper() for line in SOURCE]
    assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu(hypotheses, [references]).score)
    assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(hypotheses, [references]).score)

    bleu, chrf = evaluate("s.en", "r.de").out.splitlines()
    assert bleu.split() == ["BLEU", f"{scores['bleu']:.2f}", scores["bleu_signature"]]
    assert chrf.split() == ["chrF", f"{scores['chrf']:.2f}", scores["chrf_signature"]]
    assert "tok:13a" in bleu


@pytest.mark.parametrize(
    ("reference", "message"), [("A\n", "s.en has 2 lines and r.de has 1"), ("\n", "r.de is empty")]
)
def test_files_must_match(evaluate, write, fake, reference, message):
    assert message in evaluate(write("s.en", "a\nb\n"), write("r.de", reference)).errors[0]
    assert fake.requests == []


def test_danda_is_a_token_of_its_own():
    assert score(["मैं आज घर पर हूँ ।"], ["मैं आज घर पर हूँ।"], "hi").bleu == pytest.approx(100)


def test_korean_gets_credit_for_a_word_with_another_particle():
    scores = score(["나는 학교에 갑니다"], ["나는 학교로 갑니다"], "ko")
    assert scores.bleu > 30
    assert "tok:char" in scores.bleu_signature


def test_decomposed_hangul_is_the_same_text():
    text = "나는 학교에 갑니다"
    assert score([unicodedata.normalize("NFD", text)], [text], "ko").chrf == 100
