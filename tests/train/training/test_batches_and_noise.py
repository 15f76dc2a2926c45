import re
from collections import Counter
from itertools import islice
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_train.training import noise
from nmt_train.training.batches import BatchStream, Encoder, Example, Position, group
from nmt_train.training.lexicon import Lexicon
from support.train_toys import plan_for, toy_pairs, toy_recipe

LENGTHS = st.tuples(st.integers(1, 40), st.integers(2, 40), st.sampled_from(["de", "fr"]))
NAMED = [(f"Then Tom saw {n}x.", f"톰{'은이'[n % 2]} {n}y 봤다.") for n in range(6)] + [
    ("Then it saw.", "봤다.")
] * 20


@given(st.lists(LENGTHS, max_size=60), st.integers(1, 300))
def test_batches_hold_each_pair_once_within_the_budget(lengths, budget):
    examples = [
        Example([n] * source, [n] * target, language) for n, (source, target, language) in enumerate(lengths)
    ]
    batches = group(examples, budget)
    assert sorted(example for batch in batches for example in batch) == sorted(examples)
    for batch in batches:
        width = max(len(each.source) for each in batch) + max(len(each.target) - 1 for each in batch)
        assert len(batch) == 1 or len(batch) * width <= budget
        assert len({each.language for each in batch}) == 1


def stream_for(tmp_path, **sections):
    plan = plan_for(toy_recipe(tmp_path, **sections), tmp_path)
    return BatchStream(plan.recipe, plan.train, Encoder(plan.start.checkpoint)), plan


def test_a_stream_carries_on_from_any_position(tmp_path):
    stream, _ = stream_for(tmp_path, noise={"casual": 0.3, "typos": 0.3, "stand_ins": 0.3})
    whole = list(islice(stream.read_from(Position()), 30))
    assert whole[-1][1].pool > 0
    for number in (0, 9, 17):
        assert list(islice(stream.read_from(whole[number][1]), 12)) == whole[number + 1 : number + 13]


def test_weights_say_how_often_each_pair_is_seen(tmp_path):
    corpus = {"path": "toy.tsv", "columns": ["en", "de"], "directions": {"en-de": 3, "de-en": 0.5}}
    stream, plan = stream_for(tmp_path, corpus=[corpus])
    seen = Counter()
    for batch, position in stream.read_from(Position()):
        if position.pool == 2:
            break
        seen.update((each.language, *each.source) for each in batch)
    assert len(seen) == 2 * len(plan.train[0].sources)
    assert {(key[0], count) for key, count in seen.items()} == {("de", 6), ("en", 1)}


def test_the_lexicon_finds_a_name_across_scripts_without_its_particle():
    source, target = "Then Tom saw.", "톰은 봤다."
    (link,) = Lexicon(NAMED).links(source, target)
    assert (source[slice(*link.source)], target[slice(*link.target)], link.noun) == ("Tom", "톰", True)


def test_stand_ins_are_the_same_on_both_sides_and_of_every_kind():
    pair = "Then Tom saw.", "톰은 봤다."
    links, shapes = Lexicon(NAMED).links(*pair), set()
    for seed in range(200):
        source, target = noise.add_stand_ins(pair, links, Random(seed))
        added = [re.findall(r"\b(?!Then\b|Tom\b)[A-Z][A-Za-z]*\d*|\[\d\]", side) for side in (source, target)]
        assert added[0] == added[1] != []
        shapes.add(source)
    assert {"Then X1 saw.", "Then [1] saw.", "Then QZA saw.", "Then X1 Tom X2 saw."} <= shapes


def test_numbers_change_alike_and_only_where_both_sides_have_them():
    source, target = noise.change_numbers(("1 of 250 in 1999", "1 von 250 im Jahr"), Random(0))
    number = re.fullmatch(r"1 of (\d{3}) in 1999", source)[1]
    assert number != "250"
    assert target == f"1 von {number} im Jahr"


def test_casual_text():
    found = {noise.casual("Well, I don't owe 3.50.", Random(seed)) for seed in range(60)}
    assert {"well i dont owe 3.50", "Well, I don't owe 3.50", "well, i don't owe 3.50."} <= found


@pytest.mark.parametrize("seed", range(5))
def test_a_typo_touches_one_word(seed):
    text = toy_pairs()[seed][0] + " garden"
    typed = noise.mistype(text, Random(seed))
    assert sum(a != b for a, b in zip(text.split(), typed.split(), strict=True)) == 1
