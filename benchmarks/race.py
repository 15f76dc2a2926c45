"""Races whole processes, in turn, against CTranslate2 int8, from English to German. Linux only.

    pip install -e ".[bench]"
    python benchmarks/race.py newstest2014.en newstest2014.de --opus-mt DIR [ROW...]

The row `slow` adds transformers and Optimum, once each. Optimum needs an older transformers, so it is
installed into an environment of its own, if it can be.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from heats import FORCED_LENGTH, Command, Heat, read_lines, run
from processes import NMT_RUNTIME

RIVALS = Path(__file__).with_name("race_rivals.py")
OPTIMUM_PACKAGES = ["torch==2.13.0", "optimum-onnx[onnxruntime]"]
ROWS = ("beam", "greedy", "base", "opus-mt", "sentence", "start", "slow")
CTRANSLATE2, OURS = "CTranslate2 int8", "nmt-runtime int8"


def ours(model: str, *options: str) -> Command:
    subprocess.run([*NMT_RUNTIME, "models", "install", model], check=True, stdout=sys.stderr)
    usual = ["--from", "en", "--to", "de", "--lines", "--offline", "--device", "cpu"]
    return [*NMT_RUNTIME, "translate", *usual, "--model", model, *options]


def rival(engine: str, checkpoint: str | Path, work: Path, python: str | Path = sys.executable) -> Command:
    folder = work / f"{engine}-{Path(checkpoint).name}"
    if not folder.exists():
        subprocess.run(
            [python, RIVALS, engine, folder, checkpoint, "--prepare"], check=True, stdout=sys.stderr
        )
    return [python, RIVALS, engine, folder]


def optimum(checkpoint: str, work: Path) -> dict[str, Command]:
    python = work / "optimum-venv" / "bin" / "python"
    try:
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", *OPTIMUM_PACKAGES], check=True)
        return {"Optimum ONNX float32": rival("optimum", checkpoint, work, python)}
    except subprocess.CalledProcessError:
        print("Optimum could not be installed or could not export, so it is left out.\n")
        return {}


def endless_marian(configuration: Path, work: Path) -> dict[str, Command]:
    """Seeded weights that never end a sentence, so that both engines write the same number of tokens."""
    checkpoint, exported = work / "marian", work / "nmt-runtime-marian"
    if not checkpoint.exists():
        import torch
        from transformers import MarianConfig, MarianMTModel

        torch.manual_seed(0)
        model = MarianMTModel(MarianConfig.from_pretrained(configuration))
        model.final_logits_bias[0, model.config.eos_token_id] = -30
        shutil.copytree(configuration, checkpoint, copy_function=shutil.copyfile)
        checkpoint.chmod(0o755)
        model.save_pretrained(checkpoint)
    if not exported.exists():
        export = [sys.executable, "-c", "from nmt_export.cli import main; main()", checkpoint, exported]
        subprocess.run(export, check=True, stdout=sys.stderr)
    forced = ["--length", str(FORCED_LENGTH)]
    return {
        CTRANSLATE2: [*rival("ctranslate2", checkpoint, work), *forced],
        OURS: [sys.executable, RIVALS, "engine", exported, *forced],
    }


def plan(row: str, pairs: list[tuple[str, str]], options: argparse.Namespace) -> Heat:
    work, size = options.work, "t5-base" if row == "base" else "t5-small"
    if row == "opus-mt":
        return Heat("Opus-MT's shape", endless_marian(options.opus_mt, work), pairs[: options.few], "length")
    checkpoint = f"google-t5/{size}"
    both = {CTRANSLATE2: rival("ctranslate2", checkpoint, work), OURS: ours(size)}
    ten_words = [pair for pair in pairs if len(pair[0].split()) == 10]
    together = [*both[CTRANSLATE2], "--intra-threads", str(len(os.sched_getaffinity(0)))]
    match row:
        case "greedy":
            entrants = {name: [*each, "--beam", "1"] for name, each in both.items()}
            entrants[CTRANSLATE2] += ["--batch", "64"]
            return Heat("t5-small, greedy", entrants, pairs)
        case "base":
            return Heat("t5-base", both, pairs[: options.few])
        case "sentence":
            entrants = {
                CTRANSLATE2: both[CTRANSLATE2],
                f"{CTRANSLATE2}, all cores on it": together,
                OURS: [sys.executable, RIVALS, "library", size],
            }
            singly = {name: [*each, "--singly"] for name, each in entrants.items()}
            return Heat("Ten words, model loaded", singly, ten_words[:15], "own clock")
        case "start":
            return Heat("Start to first translation", both, ten_words[:1])
        case "slow":
            slow = {"transformers float32": rival("transformers", checkpoint, work)} | optimum(
                checkpoint, work
            )
            return Heat("t5-small", both | slow, pairs[:64])
    return Heat("t5-small, beam 4", both, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; by default all")
    parser.add_argument("--opus-mt", type=Path, help="a folder with an Opus-MT model's config and tokenizer")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--few", type=int, default=400, help="sentences for t5-base and Opus-MT's shape")
    parser.add_argument("--work", type=Path, default=Path("build/race"), help="keeps the converted models")
    options = parser.parse_intermixed_args()
    rows = options.rows or [row for row in ROWS if row != "opus-mt" or options.opus_mt]
    if not set(rows) <= set(ROWS) or ("opus-mt" in rows and not options.opus_mt):
        parser.error(f"the rows are {', '.join(ROWS)}, and opus-mt needs --opus-mt")
    # We translate a repeated sentence only once, which would be no fair gain.
    pairs = list(dict(zip(read_lines(options.source), read_lines(options.reference), strict=True)).items())
    options.work.mkdir(parents=True, exist_ok=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile numpy again
    if "avx512_vnni" in Path("/proc/cpuinfo").read_text():
        # Its best setting, which it does not pick itself.
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
    for row in rows:
        run(plan(row, pairs, options), 1 if row == "slow" else options.rounds)


if __name__ == "__main__":
    main()
