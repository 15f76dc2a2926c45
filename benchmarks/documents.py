"""Time and peak memory to read and write a generated book, and ten times that, in each format.

The model is left out: every passage is "translated" to capitals, so that all of it has to be written anew.

    python benchmarks/documents.py [--words 80000]
"""

import io
import json
import random
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.registry import format_for
from processes import Cost, measure

Paragraph = tuple[str, str, str]  # the middle part is emphasised

VOCABULARY = "the a old river house we saw quiet morning and before letter café walked under of long".split()  # noqa: SIM905
WORDS_IN_PARAGRAPH = 50
PARAGRAPHS_IN_CHAPTER = 100


def paragraphs(words: int) -> list[Paragraph]:
    chance = random.Random(0)

    def some(count: int) -> str:
        return " ".join(chance.choices(VOCABULARY, k=count))

    return [
        (f"The {some(15)}. We {some(7)} ", some(2), f" {some(7)}. A {some(16)}.")
        for _ in range(max(words // WORDS_IN_PARAGRAPH, 1))
    ]


def fill(template: str, book: list[Paragraph]) -> str:
    return "".join(template.format(*paragraph, number=number) for number, paragraph in enumerate(book))


def page(book: list[Paragraph]) -> str:
    return "<html><body>" + fill("<p>{}<em>{}</em>{}</p>\n", book) + "</body></html>"


def cues(book: list[Paragraph], comma: str) -> Iterator[str]:
    words = fill("{}{}{} ", book).split()
    for number, start in enumerate(range(0, len(words), 10)):
        clock = f"{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}{comma}"
        yield f"{number + 1}\n{clock}000 --> {clock}900\n{' '.join(words[start : start + 10])}\n\n"


def zipped(members: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def docx(book: list[Paragraph]) -> bytes:
    text = '<w:t xml:space="preserve">{}</w:t></w:r>'
    body = fill(f"<w:p><w:r>{text}<w:r><w:rPr><w:i/></w:rPr>{text}<w:r>{text}</w:p>", book)
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


def epub(book: list[Paragraph]) -> bytes:
    starts = range(0, len(book), PARAGRAPHS_IN_CHAPTER)
    chapters = {f"{start}.xhtml": page(book[start : start + PARAGRAPHS_IN_CHAPTER]) for start in starts}
    items = "".join(f'<item href="{name}" media-type="application/xhtml+xml"/>' for name in chapters)
    container = '<container><rootfile full-path="book.opf"/></container>'
    return zipped(
        {"META-INF/container.xml": container, "book.opf": f"<package>{items}</package>", **chapters}
    )


BUILDERS: dict[str, Callable[[list[Paragraph]], str | bytes]] = {
    "txt": lambda book: fill("{}{}{}\n\n", book),
    "md": lambda book: fill("{}*{}*{}\n\n", book),
    "html": page,
    "srt": lambda book: "".join(cues(book, ",")),
    "vtt": lambda book: "WEBVTT\n\n" + "".join(cues(book, ".")),
    "po": lambda book: fill('#, c-format\nmsgid "{}{} %s{}"\nmsgstr ""\n\n', book),
    "json": lambda book: json.dumps(
        {n: "{}{} {{name}}{}".format(*part) for n, part in enumerate(book)}, indent=1
    ),
    "docx": docx,
    "epub": epub,
}


def rewrite(path: Path) -> None:
    document = format_for(path).read(path.read_bytes(), ReadOptions(source="en", target="de"))
    if not document.passages:
        sys.exit(f"no prose was found in {path.name}")
    capitals = [
        tuple(part.upper() if isinstance(part, str) else part for part in passage.parts)
        for passage in document.passages
    ]
    document.render(capitals)


def cost_of(extension: str, words: int, folder: Path) -> Cost:
    path, content = folder / f"book.{extension}", BUILDERS[extension](paragraphs(words))
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return measure([sys.executable, __file__, "--rewrite", path])


@click.command(help=__doc__)
@click.option("--words", default=80_000, show_default=True, help="The length of one book.")
@click.option("--rewrite", "book", type=Path, hidden=True)
def main(words: int, book: Path | None) -> None:
    if book:
        rewrite(book)
    else:
        print(f"| Format | {words:,} words | {words * 10:,} words |\n|---|---|---|")
        with tempfile.TemporaryDirectory() as folder:
            for extension in BUILDERS:
                costs = (cost_of(extension, size, Path(folder)) for size in (words, words * 10))
                cells = " | ".join(f"{cost.seconds:.1f} s, {cost.peak_megabytes:.0f} MB" for cost in costs)
                print(f"| {extension} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
