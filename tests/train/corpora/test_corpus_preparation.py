from collections import Counter
from pathlib import Path

import pytest

from nmt_runtime.errors import InputError
from nmt_train.corpora.cleaning import clean, restyle
from nmt_train.corpora.dataset import load_dataset
from nmt_train.corpora.default_recipe import recipe_for
from nmt_train.corpora.hold_back import held_back
from nmt_train.corpora.statistics import describe
from nmt_train.recipe.files import read_recipe
from support.train_toys import toy_pairs, toy_recipe, write_tsv

RECIPES = Path(__file__).parents[3] / "train/recipes"
CORPUS = '[[corpus]]\npath = "c.tsv"\ndirections = { en-de = 1 }\n'


def test_cleaning_counts_each_reason():
    dropped = Counter()
    pairs = [
        (" Cafe\u0301\u200b  au lait", "Milchkaffee"),
        ("Café au lait", "Milchkaffee"),
        ("Hello", " "),
        ("Yes", "Ja " * 100),
        ("all rights are reserved", "all rights are reserved"),
        ("Berlin", "Berlin"),
        ("broken", "kap\ufffdtt"),
        ("a" * 2001, "b" * 2001),
    ]
    assert list(clean(pairs, dropped)) == [("Café au lait", "Milchkaffee"), ("Berlin", "Berlin")]
    assert len(dropped) == dropped.total() == 6


@pytest.mark.parametrize(
    ("text", "language", "wanted"),
    [
        ("wow . i like it , but do you ?", "en", "Wow. I like it, but do you?"),
        ("wake me at six a. m. today", "en", "Wake me at six a. m. today"),
        ("Cependant , pourquoi ?", "fr", "Cependant, pourquoi ?"),
        ("वह आया |", "hi", "वह आया।"),
    ],
)
def test_restyling(text, language, wanted):
    assert restyle(text, language) == wanted


def test_the_split_follows_the_seed(tmp_path):
    first, again, other = (load_dataset(toy_recipe(tmp_path, seed=seed), tmp_path) for seed in (1, 1, 2))
    assert first == again
    assert first.dev != other.dev
    assert [len(each.sources) for each in (*first.dev, *first.test)] == [8, 8]


def test_dev_and_test_sentences_stay_out_of_every_corpus_whatever_their_case_or_language(tmp_path):
    pairs = toy_pairs()
    write_tsv(tmp_path / "french.tsv", [(f"{en.upper()}!", f"phrase {n}") for n, (en, _) in enumerate(pairs)])
    write_tsv(tmp_path / "extra.txt", [[pairs[0][0]]])
    corpora = [
        {"path": "french.tsv", "columns": ["en", "fr"], "directions": {"fr-en": 1}},
        {"path": "toy.tsv", "columns": ["en", "de"], "directions": {"en-de": 1}, "dev": 8, "test": 8},
    ]
    dataset = load_dataset(toy_recipe(tmp_path, corpus=corpora, exclude=["ext*"]), tmp_path)
    kept_out = {pairs[0][0], *dataset.dev[0].sources, *dataset.test[0].sources}
    french, german = (
        {side.lower().strip("!") for pair in each.pairs for side in pair} for each in dataset.corpora
    )
    assert len(kept_out) == 17
    assert kept_out.isdisjoint(french | german)
    assert all(len(each.pairs) == len(pairs) - 17 for each in dataset.corpora)


def test_held_back_sources_have_several_translations_in_every_file(tmp_path):
    def rows(sources):
        return [(source, f"{source} {form}") for source in sources for form in ("polite", "plain")]

    paths = [
        write_tsv(tmp_path / "a.tsv", rows("abcd")),
        write_tsv(tmp_path / "b.tsv", [*rows("cba"), ("d", "x")]),
    ]
    assert held_back(paths, 3).keys() == set("abc")
    assert held_back(paths, 3)["a"] == [["a polite", "a plain"]] * 2
    assert held_back(paths, 2).keys() == held_back(paths[::-1], 2).keys()
    with pytest.raises(InputError, match="3 have several"):
        held_back(paths, 4)


def test_statistics(tmp_path):
    rows = [("The cat.", "Die Katze."), ("The cat.", "Die Katze."), ("See the big dog!", "Sieh den Hund!")]
    write_tsv(tmp_path / "small.tsv", rows)
    files = {"columns": ["en", "de"], "path": "toy.tsv", "directions": ["en-de"]}
    corpus = files | {"path": "small.tsv", "directions": {"en-de": 1}}
    report = list(
        describe(load_dataset(toy_recipe(tmp_path, corpus=[corpus], dev=[files], test=[files]), tmp_path))
    )
    assert report[:2] == ["small (en-de): 2 pairs to train on, of 3", "  left out 1: duplicate"]
    assert report[2] == "  en: 6 words, vocabulary 5; length percentiles 50%: 2, 90%: 4, 99%: 4, 100%: 4"
    assert report[3].startswith("  en: commonest words the (2), ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CORPUS + "[training]\nlearning_rat = 1", "unknown field `learning_rat`"),
        (CORPUS + "[training]\ndropout = 1.5", "dropout"),
        (CORPUS + "[training]\nminutes = nan", "minutes"),
        (CORPUS.replace("en-de", "en-en"), "same language"),
        (CORPUS.replace("en-de", "german"), "not a direction"),
        (CORPUS.replace("en-de = 1", "en-de = 1, en-fr = 1"), "same two languages"),
        (CORPUS + '[[dev]]\npath = "d.tsv"\ndirections = ["de-en"]', "no corpus trains de-en"),
        (CORPUS + '[model]\nfine_tune = "a"\nencoder = "b"', "not both"),
        (CORPUS + 'synthesize = "en-de"\ncolumns = ["en", "fr"]', "give fine_tune"),
        ("Hello\tHallo", "a corpus goes after --corpus"),
    ],
)
def test_bad_recipes_are_refused(tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_recipe(tmp_path / "r.toml")


def test_one_sided_files_are_paired_in_order(tmp_path):
    files = [
        write_tsv(tmp_path / name, [row]) for name, row in [("a.en", "x"), ("a.de", "y"), ("b.txt", "xy")]
    ]
    recipe = recipe_for(files, "English", "deu")
    assert [each.path for each in recipe.corpus] == [(str(files[0]), str(files[1])), str(files[2])]
    assert recipe.corpus[0].directions == {"en-de": 1}


@pytest.mark.parametrize("path", sorted(RECIPES.glob("starter-*.toml")), ids=lambda path: path.stem)
def test_starter_recipes_use_only_credited_open_data(path):
    recipe = read_recipe(path)
    assert recipe.hold_back.sources == 150
    assert "test/*" in recipe.exclude
    for corpus in recipe.corpus:
        assert corpus.path.startswith("train/") and corpus.credit and corpus.licence
        assert "-nc" not in corpus.path and "-unclear" not in corpus.path
