"""Names for the formats that are not translated, so that none of them is mistaken for plain text."""

import re

from nmt_runtime.errors import InputError

_SUPPORTED = "plain text, Markdown, HTML, SRT, WebVTT, PO, JSON, DOCX and EPUB"
_EXTENSIONS = {
    "PDF": "pdf",
    "Word 97-2003": "doc dot",
    "RTF": "rtf",
    "OpenDocument": "odt ott fodt ods odp odg",
    "Excel": "xls xlsx xlsm xlsb",
    "PowerPoint": "ppt pptx pptm pps ppsx",
    "Apple iWork": "pages numbers key",
    "Kindle": "mobi azw azw3 kfx",
    "FictionBook": "fb2",
    "DjVu": "djvu",
    "PostScript": "eps",
    "XPS": "xps oxps",
    "CSV": "csv",
    "TSV": "tsv",
    "YAML": "yaml yml",
    "TOML": "toml",
    "INI": "ini cfg conf desktop",
    "XML": "xml xsl xsd resx plist stringsdict dita sgm sgml rss atom opf ncx",
    "XLIFF": "xlf xliff sdlxliff",
    "TMX": "tmx",
    "JSON Lines": "jsonl ndjson",
    "extended JSON": "json5 jsonc xcstrings",
    "Jupyter notebook": "ipynb",
    "Java properties": "properties",
    "Apple strings": "strings",
    "Fluent": "ftl",
    "compiled gettext": "mo gmo",
    "LaTeX": "tex latex ltx bib",
    "reStructuredText": "rst",
    "AsciiDoc": "adoc asciidoc",
    "Org": "org",
    "Typst": "typ",
    "MDX": "mdx",
    "SubStation Alpha": "ass ssa",
    "other subtitle": "sub sbv ttml dfxp smi scc stl lrc",
    "e-mail": "eml msg mbox mht mhtml",
    "calendar or contact": "ics vcf",
    "source code": "py js mjs jsx ts tsx vue svelte css scss c h cc cpp hpp java kt go rs rb php sh bat ps1 "
    "sql swift lua",
    "image": "png jpg jpeg gif webp bmp tif tiff ico heic avif svg psd",
    "audio or video": "mp3 wav flac ogg opus m4a mp4 m4v mkv mov avi webm",
    "font": "ttf otf woff woff2",
    "archive": "zip gz tgz bz2 xz zst 7z rar tar jar",
    "binary": "exe dll bin pyc db sqlite",
}
_NAME_OF_EXTENSION = {
    f".{extension}": name for name, all_ in _EXTENSIONS.items() for extension in all_.split()
}

# Matched at the start of a file, first to last.
_SIGNATURES = {
    "PDF": rb"(?:\xef\xbb\xbf)?\s*%PDF-\d",
    "Word 97-2003 or password-protected Office": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "RTF": rb"\{\\rtf\d",
    "PostScript": rb"%!PS",
    "OpenDocument": rb"PK\x03\x04.{26}mimetype.{0,40}application/vnd\.oasis",
    "EPUB": rb"PK\x03\x04.{26}mimetype.{0,40}application/epub",
    "DOCX": rb"PK\x03\x04.*word/",
    "Excel": rb"PK\x03\x04.*xl/",
    "PowerPoint": rb"PK\x03\x04.*ppt/",
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "archive": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar",
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP",
    "audio or video": rb"ID3[\x02-\x04]|OggS\0|fLaC\0|RIFF.{4}(?:WAVE|AVI )|\0.{3}ftyp|\x1a\x45\xdf\xa3",
    "Kindle": rb".{60}BOOKMOBI",
    "compiled gettext": rb"\xde\x12\x04\x95|\x95\x04\x12\xde",
    "XML": rb"(?:\xef\xbb\xbf)?<\?xml\s",
    # UTF-16 and UTF-32 text is full of zero bytes, but never has eight in a row.
    "binary": rb"\x7fELF|SQLite format 3\0|.*\0{8}",
}
HEAD_BYTES = 8192


def name_by_extension(extension: str) -> str | None:
    return _NAME_OF_EXTENSION.get(extension)


def name_by_content(data: bytes) -> str | None:
    """What the first bytes say that the file is, unless they look like text."""
    head = data[:HEAD_BYTES]
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, head, re.DOTALL)), None)


def refusal(name: str) -> InputError:
    return InputError(f"{name} files cannot be translated; the formats are {_SUPPORTED}")
