import pytest

from nmt_export.install.known_answers import check_known_answers, known_sentences, recognisable
from nmt_runtime.errors import ModelError
from nmt_runtime.models import catalogue


def test_every_catalogue_direction_tells_right_from_wrong():
    known = known_sentences()
    for source, target in {pair for entry in catalogue.entries() for pair in entry.directions}:
        right = known[target]
        assert all(recognisable([sentence[: len(sentence) * 2 // 3] for sentence in right], source, target))
        assert not any(recognisable(right[1:] + right[:1], source, target))


@pytest.mark.parametrize(
    ("outputs", "most"),
    [(known_sentences()["en"], 0), ([""] * 8, 0), (["der der der"] * 8, 1), (known_sentences()["ko"], 4)],
    ids=["copied", "empty", "constant", "another script"],
)
def test_nonsense_is_not_recognised(outputs, most):
    assert sum(recognisable(outputs, "en", "de")) <= most


def test_the_real_t5_passes(t5_small):
    assert check_known_answers(t5_small) is None


def test_one_bad_direction_fails_the_model(put):
    with pytest.raises(ModelError, match=r"of 8 right from English to Korean: 'The weather"):
        check_known_answers(put("mine", "en-de", "en-ko"))
