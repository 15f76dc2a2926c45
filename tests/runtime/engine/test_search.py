import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.engine.search import DEAD, LIVE_MARGIN, NARROW_MARGIN, UNPRUNED, TokenRules, beam_search
from nmt_runtime.options import SearchOptions

END, A, B, C = range(4)
START = 9
RULES = TokenRules(start_id=START, end_id=END)


class ScriptedDecoder:
    """Each sentence is a function from the tokens so far to the next token's probabilities."""

    def __init__(self, scripts):
        self.scripts = list(scripts)
        self.lanes = [[()] for _ in self.scripts]
        self.rows_by_step = []

    def step(self, tokens, top_k):
        self.rows_by_step.append(len(tokens))
        fed, rows = iter(tokens.tolist()), []
        for script, lanes in zip(self.scripts, self.lanes, strict=True):
            for lane, prefix in enumerate(lanes):
                if prefix is not None:
                    lanes[lane] = (*prefix, next(fed))
                    assert lanes[lane][0] == START
                    rows.append(script(lanes[lane][1:]))
        assert next(fed, None) is None
        with np.errstate(divide="ignore"):
            log_probs = np.log(np.array(rows, np.float32))
        ids = np.argsort(-log_probs, axis=1, kind="stable")[:, :top_k]
        return np.take_along_axis(log_probs, ids, axis=1), ids

    def select(self, sentences, parents):
        self.scripts = [self.scripts[sentence] for sentence in sentences]
        self.lanes = [
            [None if parent == DEAD else self.lanes[sentence][parent] for parent in row]
            for sentence, row in zip(sentences, parents, strict=True)
        ]


def table(probabilities):
    return lambda prefix: probabilities.get(prefix, [1, 0, 0, 0])


def random_script(seed, longest=None):
    def script(prefix):
        if len(prefix) == longest:
            return [1, 0, 0, 0]
        return np.random.default_rng([seed, len(prefix), *prefix]).dirichlet(np.ones(4))

    return script


def search(script, limit=10, rules=RULES, **options):
    return beam_search(ScriptedDecoder([script]), [limit], rules, SearchOptions(**options))[0]


GARDEN_PATH = table({(): [0, 0.6, 0.4, 0], (A,): [0.4, 0.3, 0.3, 0], (B,): [0.9, 0.1, 0, 0]})


def test_greedy_takes_the_likeliest_token_each_time():
    (best,) = search(GARDEN_PATH, beam_size=1)
    assert best.ids == (A, END)
    assert best.token_scores == pytest.approx([math.log(0.6), math.log(0.4)])
    assert best.score == pytest.approx(math.log(0.6 * 0.4) / 2)
    assert best.finished


def test_a_beam_finds_what_greedy_misses():
    found = search(GARDEN_PATH, beam_size=2, n_best=2, length_penalty=0)
    assert [each.ids for each in found] == [(B, END), (A, END)]
    assert [math.exp(each.score) for each in found] == pytest.approx([0.36, 0.24])


@pytest.mark.parametrize(("length_penalty", "ids"), [(0, (END,)), (1, (A, B, END))])
def test_the_length_penalty_decides_between_short_and_long(length_penalty, ids):
    script = table({(): [0.6, 0.4, 0, 0], (A,): [0, 0, 1, 0]})
    assert search(script, beam_size=2, length_penalty=length_penalty)[0].ids == ids


def test_a_banned_token_is_never_written():
    rules = TokenRules(start_id=START, end_id=END, banned_ids=(A,))
    assert search(GARDEN_PATH, rules=rules, beam_size=1)[0].ids == (B, END)


def test_a_hypothesis_stopped_by_the_limit_says_so():
    (best,) = search(lambda prefix: [0, 0.9, 0.1, 0], limit=3)
    assert (best.ids, best.finished) == ((A, A, A), False)


def test_a_finished_hypothesis_outranks_a_likelier_loop():
    found = search(lambda prefix: [0, 1, 0, 0] if prefix else [0.1, 0.9, 0, 0], limit=5, n_best=2)
    assert [(each.ids, each.finished) for each in found] == [((END,), True), ((A,) * 5, False)]


def test_only_live_hypotheses_of_unfinished_sentences_are_decoded():
    decoder = ScriptedDecoder([table({}), table({(): [0, 0.5, 0.5, 0], (A,): [0, 0, 0, 1]})])
    beam_search(decoder, [9, 9], RULES, SearchOptions(beam_size=4))
    assert decoder.rows_by_step == [2, 2, 1]


def test_an_abandoned_search_stops_at_once():
    decoder = ScriptedDecoder([lambda prefix: [0, 1, 0, 0]])
    beam_search(decoder, [99], RULES, SearchOptions(), lambda: len(decoder.rows_by_step) == 2)
    assert len(decoder.rows_by_step) == 2


@given(seed=st.integers(0, 10**6), length_penalty=st.sampled_from([0, 0.6, 1, 2]))
def test_a_beam_that_holds_everything_agrees_with_exhaustive_search(seed, length_penalty):
    script = random_script(seed, longest=3)
    scores = {}
    for length in range(4):
        for body in itertools.product((A, B, C), repeat=length):
            ids = (*body, END)
            total = sum(math.log(script(ids[:place])[token]) for place, token in enumerate(ids))
            scores[ids] = total / len(ids) ** length_penalty
    found = search(script, beam_size=len(scores), n_best=len(scores), length_penalty=length_penalty)
    assert {each.ids: each.score for each in found} == pytest.approx(scores, abs=1e-4)
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)


@given(
    sentences=st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 8)), min_size=1, max_size=5),
    beam_size=st.integers(1, 5),
)
def test_a_sentence_is_searched_the_same_alone_and_in_a_batch(sentences, beam_size):
    options = {"beam_size": beam_size, "n_best": beam_size}
    decoder = ScriptedDecoder(random_script(seed) for seed, _ in sentences)
    together = beam_search(decoder, [limit for _, limit in sentences], RULES, SearchOptions(**options))
    assert together == [search(random_script(seed), limit, **options) for seed, limit in sentences]


MARGINS = st.sampled_from([UNPRUNED, LIVE_MARGIN, NARROW_MARGIN])


def pruned_search(script, limit=10, margin=LIVE_MARGIN):
    decoder = ScriptedDecoder([script])
    return beam_search(decoder, [limit], RULES, SearchOptions(), margins=margin)[0][0], decoder.rows_by_step


def test_pruning_keeps_a_close_rival_and_drops_a_distant_one():
    best, rows = pruned_search(table({(): [0, 0.55, 0.4, 0.05], (A,): [0.4, 0.3, 0.3, 0]}))
    assert best.ids == (B, END) and rows[1] == 2


def test_a_narrow_search_follows_only_the_leader():
    script = table({(): [0, 0.55, 0.4, 0.05], (A,): [0.4, 0.35, 0.25, 0]})
    best, rows = pruned_search(script, margin=NARROW_MARGIN)
    assert best.ids[0] == A and set(rows) == {1}


def test_pruning_keeps_only_the_better_of_two_that_end_alike():
    def script(prefix):
        return [0, 0.6, 0.4, 0] if not prefix else [0, 0, 0, 1] if len(prefix) < 6 else [1, 0, 0, 0]

    best, rows = pruned_search(script)
    assert best.ids == (A, C, C, C, C, C, END) and rows == [1, 2, 2, 2, 1, 1, 1]


def test_a_likely_early_end_does_not_prune_the_rest_of_the_sentence():
    def script(prefix):
        return {0: [0, 0.4, 0.3, 0.3], 1: [0.9, 0.1, 0, 0], 9: [1, 0, 0, 0]}.get(len(prefix), [0, 1, 0, 0])

    assert len(pruned_search(script, 20)[0].ids) == len(search(script, 20)[0].ids) == 10


@given(st.lists(st.tuples(st.integers(0, 10**6), MARGINS), min_size=1, max_size=5))
def test_pruning_one_sentence_leaves_its_neighbours_alone(sentences):
    def found(some):
        decoder = ScriptedDecoder(random_script(seed) for seed, _ in some)
        return beam_search(
            decoder, [8] * len(some), RULES, SearchOptions(), margins=[each for _, each in some]
        )

    assert found(sentences) == [found([each])[0] for each in sentences]
    assert all(found(sentences))


@pytest.mark.parametrize(
    "options", [{"beam_size": 0}, {"beam_size": 65}, {"beam_size": 2, "n_best": 3}, {"max_length": 0}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(ValueError, match="must be"):
        SearchOptions(**options)
