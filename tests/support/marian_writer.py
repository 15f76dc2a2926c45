"""Writes Marian's own files, following its source. Nothing here shares code or tables with the reader."""

import gzip
import io
import struct
from collections import Counter, defaultdict

import numpy as np
import sentencepiece
import yaml

FLOAT32, INT8, INTGEMM8 = 0x0404, 0x0101, 0x4101


def student_config(width, vocabulary_size, *, encoder=1, decoder=1, heads=4, hidden=64, split=False):
    return {
        "type": "transformer",
        "dim-emb": width,
        "dim-vocabs": [vocabulary_size, vocabulary_size],
        "enc-depth": encoder,
        "dec-depth": decoder,
        "dec-cell": "ssru",
        "transformer-heads": heads,
        "transformer-dim-ffn": hidden,
        "transformer-ffn-depth": 2,
        "transformer-ffn-activation": "relu",
        "transformer-decoder-autoreg": "rnn",
        "transformer-preprocess": "",
        "transformer-postprocess": "dan",
        "transformer-postprocess-emb": "d",
        "tied-embeddings": split,
        "tied-embeddings-src": False,
        "tied-embeddings-all": not split,
    }


def student_vocabulary(sentences, size, **options):
    """With the options of Mozilla's training pipeline."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        vocab_size=size,
        bos_id=-1,
        eos_id=0,
        unk_id=1,
        user_defined_symbols=["__source__", "__target__", "__done__"],
        byte_fallback=True,
        split_digits=True,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def layout(config):
    """Each of Marian's tensors: its name, its shape, and our weight and the part of it that it holds."""
    width, hidden, sizes = config["dim-emb"], config["transformer-dim-ffn"], config["dim-vocabs"]
    if config["tied-embeddings-all"]:
        yield "Wemb", (sizes[0], width), "encoder.embedding.weight", 0
    else:
        yield "encoder_Wemb", (sizes[0], width), "encoder.embedding.weight", 0
        yield "decoder_Wemb", (sizes[1], width), "decoder.embedding.weight", 0
    yield "decoder_ff_logit_out_b", (1, sizes[1]), "output.bias", 0

    def affine(block, letter, ours, part=0, shape=(width, width)):
        yield f"{block}_W{letter}", shape, f"{ours}.weight", part
        yield f"{block}_b{letter}", (1, shape[1]), f"{ours}.bias", part

    def norm(block, ours):
        yield f"{block}_ln_scale", (1, width), f"{ours}.weight", 0
        yield f"{block}_ln_bias", (1, width), f"{ours}.bias", 0

    for side, depth in (("encoder", config["enc-depth"]), ("decoder", config["dec-depth"])):
        for number in range(depth):
            layer, ours = f"{side}_l{number + 1}", f"{side}.layers.{number}"
            if side == "decoder" and config["transformer-decoder-autoreg"] == "rnn":
                yield f"{layer}_rnn_W", (width, width), f"{ours}.ssru.candidate.weight", 0
                yield from affine(f"{layer}_rnn", "f", f"{ours}.ssru.forget")
                yield from norm(f"{layer}_rnn_ffn", f"{ours}.self_norm")
            else:
                for part, letter in enumerate("qkv"):
                    yield from affine(f"{layer}_self", letter, f"{ours}.self_attention.qkv", part)
                yield from affine(f"{layer}_self", "o", f"{ours}.self_attention.out")
                yield from norm(f"{layer}_self_Wo", f"{ours}.self_norm")
            if side == "decoder":
                for letter, name, part in (
                    ("q", "query", 0),
                    ("k", "kv", 0),
                    ("v", "kv", 1),
                    ("o", "out", 0),
                ):
                    yield from affine(f"{layer}_context", letter, f"{ours}.cross_attention.{name}", part)
                yield from norm(f"{layer}_context_Wo", f"{ours}.cross_norm")
            yield from affine(f"{layer}_ffn", 1, f"{ours}.feed_forward.up", shape=(width, hidden))
            yield from affine(f"{layer}_ffn", 2, f"{ours}.feed_forward.down", shape=(hidden, width))
            yield from norm(f"{layer}_ffn_ffn", f"{ours}.feed_forward_norm")


def is_matrix(name):
    """The test by which marian-conv chooses what to quantise."""
    return name.find("_W") in (len(name) - 3, len(name) - 2) or "Wemb" in name


def random_tensors(config, *, spread=0.1):
    """`spread` is that of biases and gains. With none, these are weights to start training from."""
    random, tensors = np.random.default_rng(0), {}
    for name, shape, _, _ in layout(config):
        deviation = (shape[1] if "Wemb" in name else shape[0]) ** -0.5 if is_matrix(name) else spread
        tensors[name] = random.standard_normal(shape, np.float32) * deviation + name.endswith("scale")
    return tensors


def marian_tensors(config, weights):
    tensors = {}
    for name, shape, ours, part in layout(config):
        rows = weights[ours] if "Wemb" in name else weights[ours][part * shape[1] : (part + 1) * shape[1]].T
        tensors[name] = rows.reshape(shape)
    return tensors


def config_bytes(config):
    return yaml.safe_dump(config).encode() + b"\0"


def npz_model(config, tensors):
    file = io.BytesIO()
    np.savez(file, **tensors, **{"special:model.yml": np.frombuffer(config_bytes(config), np.int8)})
    return file.getvalue()


def binary_model(config, tensors, peak_of=lambda name: 8.0, *, quantized=True):
    """As `marian-conv --gemm-type intgemm8` writes it. `peak_of` gives the largest input of a matrix."""
    inputs = {name: peak_of(name) for name in tensors if is_matrix(name) and name != "encoder_Wemb"}
    inputs["none"] = inputs.get("Wemb") or inputs["decoder_Wemb"]
    alphas = {f"{name}_QuantMultA": np.full((1, 1), 127 / peak, np.float32) for name, peak in inputs.items()}
    items = []
    for name, tensor in sorted((tensors | alphas if quantized else tensors).items()):
        kind, data = FLOAT32, tensor.astype("<f4").tobytes()
        if quantized and is_matrix(name):
            multiplier = np.float32(127 / np.abs(tensor).max())
            values = np.rint((tensor if "Wemb" in name else tensor.T) * multiplier).astype(np.int8)
            kind, data = INTGEMM8, values.tobytes() + multiplier.tobytes()
        items.append((name, kind, tensor.shape, data + bytes(-len(data) % 256)))
    items.append(("special:model.yml", INT8, (len(config_bytes(config)),), config_bytes(config)))

    head = struct.pack("<QQ", 1, len(items))
    for name, kind, shape, data in items:
        head += struct.pack("<QQQQ", len(name) + 1, kind, len(shape), len(data))
    head += b"".join(name.encode() + b"\0" for name, *_ in items)
    head += b"".join(struct.pack(f"<{len(shape)}i", *shape) for _, _, shape, _ in items)
    padding = 256 - (len(head) + 8) % 256
    return b"".join([head, struct.pack("<Q", padding), bytes(padding), *(data for *_, data in items)])


def binary_shortlist(lists, first=50):
    """`lists` has the target ids of each source id."""
    offsets = np.cumsum([0, *map(len, lists)]).astype("<u8")
    targets = np.array([i for each in lists for i in sorted(each)], "<u4")
    body = struct.pack("<QQQQ", first, 50, len(offsets), len(targets)) + offsets.tobytes() + targets.tobytes()
    checksum = 0
    for word in np.frombuffer(body, "<u8", len(body) // 8).tolist():
        checksum ^= (word + 0x9E3779B9 + (checksum << 6) + (checksum >> 2)) % 2**64
    return struct.pack("<QQ", 0xF11A48D5013417F5, checksum) + body


def likely_targets(encoded_pairs, size, best):
    """For each source id, the `best` target ids that it meets most, by Dice's coefficient."""
    meetings, seen = defaultdict(Counter), Counter()
    for source, target in encoded_pairs:
        seen.update(set(target))
        for i in set(source):
            meetings[i].update(set(target))
    lists = []
    for counts in (meetings[i] for i in range(size)):
        own = max(counts.values(), default=0)
        lists.append(
            sorted(counts, key=lambda j, counts=counts, own=own: -counts[j] / (own + seen[j]))[:best]
        )
    return lists


def write_folder(folder, model, vocabularies, shortlist=None, *, pair="ende", gzipped=False):
    """Under the names that Mozilla gives the files."""
    files = {"model.npz" if model.startswith(b"PK") else f"model.{pair}.intgemm.alphas.bin": model}
    kinds = ["vocab"] if len(set(vocabularies)) == 1 else ["srcvocab", "trgvocab"]
    files |= {f"{kind}.{pair}.spm": data for kind, data in zip(kinds, vocabularies, strict=False)}
    if shortlist:
        files[f"lex.50.50.{pair}.s2t.bin"] = shortlist
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / (name + ".gz" * gzipped)).write_bytes(gzip.compress(data, 1) if gzipped else data)
    return folder
