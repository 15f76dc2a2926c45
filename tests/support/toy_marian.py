"""Tiny Marian checkpoints, made by transformers: seeded ones, and one trained until it translates."""

import io
import itertools
import json
import os
import random

import pytest
import sentencepiece
from filelock import FileLock

from nmt_export.install.known_answers import known_sentences

ADJECTIVES = {"red": "ruga", "big": "granda", "old": "olda"}
NOUNS = {"cat": "kato", "dog": "hundo", "bird": "birdo", "fish": "fiso"}
VERBS = {"sees": "vidas", "likes": "amas"}
POLISH = ">>pol<<"


def toy_pairs():
    """A language that drops articles, puts adjectives after nouns, and ends on the verb."""
    phrases = {f"the {noun}": NOUNS[noun] for noun in NOUNS}
    phrases |= {f"the {a} {n}": f"{NOUNS[n]} {ADJECTIVES[a]}" for a in ADJECTIVES for n in NOUNS}
    pairs = [
        (f"{subject} {verb} {thing}", f"{phrases[subject]} {phrases[thing]} {VERBS[verb]}")
        for subject, verb, thing in itertools.product(phrases, VERBS, phrases)
    ]
    random.Random(0).shuffle(pairs)
    return pairs


HELD_OUT, TRAINING = toy_pairs()[:20], toy_pairs()[20:]


def known_pairs():
    """What the trained model learns by heart, so that it can stand in for catalogue models."""
    known = known_sentences()
    ways = [("en", "de", ""), ("en", "pl", POLISH), ("pt", "en", ""), ("ro", "en", "")]
    return [(token + s, t) for a, b, token in ways for s, t in zip(known[a], known[b], strict=True)]


def word_model(sentences):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        model_type="word",
        vocab_size=1000,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def pieces_of(path):
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return processor.id_to_piece(list(range(len(processor))))


def write_json(path, value):
    path.write_text(json.dumps(value), encoding="utf-8")


def change_json(path, **changes):
    write_json(path, json.loads(path.read_text(encoding="utf-8")) | changes)


def numbered(pieces):
    """As Opus-MT numbers them: the end first, pad last, and nothing where SentencePiece has it."""
    words = sorted(set(pieces) - {"<s>", "</s>", "<unk>"})
    return {piece: number for number, piece in enumerate(["</s>", "<unk>", *words, "<pad>"])}


def write_tokenizer(folder, tokens=(POLISH,)):
    folder.mkdir(parents=True, exist_ok=True)
    sources, targets = zip(*TRAINING, *known_pairs(), strict=True)
    (folder / "source.spm").write_bytes(word_model(source.removeprefix(POLISH) for source in sources))
    (folder / "target.spm").write_bytes(word_model(targets))
    vocabulary = numbered([*pieces_of(folder / "source.spm"), *pieces_of(folder / "target.spm"), *tokens])
    write_json(folder / "vocab.json", vocabulary)
    write_json(folder / "tokenizer_config.json", {"source_lang": "en", "target_lang": "de"})
    return vocabulary


def tiny_marian(size, **changes):
    import torch
    from transformers import MarianConfig, MarianMTModel

    stacks = {"layers": 2, "attention_heads": 4, "ffn_dim": 48}
    settings = {f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in stacks.items()}
    settings |= {"vocab_size": size, "pad_token_id": size - 1, "decoder_start_token_id": size - 1}
    settings |= {"d_model": 32, "activation_function": "swish", "scale_embedding": True, "dropout": 0.0}
    torch.manual_seed(0)
    model = MarianMTModel(MarianConfig(**settings | {"max_position_embeddings": 64} | changes))
    model.generation_config.bad_words_ids = [[model.config.pad_token_id]]
    return model.eval()


def train_marian(folder):
    import torch
    from transformers import MarianTokenizer

    torch.set_num_threads(1)
    size = len(write_tokenizer(folder))
    model = tiny_marian(size, d_model=48, encoder_layers=1, decoder_layers=1, init_std=0.1).train()
    tokenizer = MarianTokenizer.from_pretrained(folder)
    sources, targets = zip(*known_pairs(), *TRAINING, strict=True)
    data = tokenizer(list(sources), text_target=list(targets), padding=True, return_tensors="pt")
    data["labels"][data["labels"] == tokenizer.pad_token_id] = -100
    steps, known = 400, len(known_pairs())
    optimizer = torch.optim.Adam(model.parameters(), lr=6e-3, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.1, steps)
    for _ in range(steps):
        rows = torch.cat([torch.randint(known, (8,)), torch.randint(known, len(sources), (16,))])
        optimizer.zero_grad()
        model(**{name: values[rows] for name, values in data.items()}).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    model.save_pretrained(folder)


@pytest.fixture(scope="session")
def trained_marian(tmp_path_factory):
    """A checkpoint folder, trained once for all workers. Copy it before changing it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "toy-marian"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "model.safetensors").exists():
            train_marian(folder)
    return folder
