"""gettext catalogues: empty entries are filled and marked fuzzy, and finished ones are left as they are."""

import re
from collections.abc import Sequence
from functools import partial

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import Document, ReadOptions
from nmt_runtime.formats.inline.splice import Output, Prose, Source, SplicedDocument, decode_declared
from nmt_runtime.formats.locales import names_language, names_target
from nmt_runtime.formats.messages.po_message import CountedMessage, Message, placeholders
from nmt_runtime.formats.messages.po_syntax import Entry, parse_entries, write_field
from nmt_runtime.languages import ENGLISH
from nmt_runtime.languages.plurals import PluralRule, parse_rule, rule_for

_CHARSET = re.compile(rb'"Content-Type:[^"\n]{0,80}?charset=([\w.:-]+)', re.IGNORECASE)
_CREDITS = ("translator-credits", "translator_credits")  # a slot for the translators' names, not a message

Form = Message | CountedMessage | str  # a string is a translation that the file already has


def read(data: bytes, options: ReadOptions) -> Document:
    declared = _CHARSET.search(data)
    source = Source(decode_declared(data, options, declared[1] if declared else None), Prose())
    entries = list(parse_entries(source))
    header = next((entry for entry in entries if entry.is_header and "msgstr" in entry.fields), None)
    entries = [entry for entry in entries if not entry.is_header]
    old_header = header.fields["msgstr"].value if header else ""
    _check_language(old_header, entries, options)
    rule = _choose_rule(old_header, entries, options.target)
    for entry in entries:
        if (
            not all(found.value for found in entry.translations)
            and entry.fields["msgid"].value not in _CREDITS
        ):
            _fill(source, entry, rule)
    new_header = _complete_header(old_header, rule, options.target)
    written = write_field("msgstr", new_header, source.newline)
    if header and new_header != old_header:
        source.edit(header.fields["msgstr"].start, header.fields["msgstr"].end, written)
    added = source.newline.join(['msgid ""', written, "", ""]) if entries and not header else ""
    # No byte order mark is written: msgfmt refuses one.
    return SplicedDocument(source.prose, lambda output: (added + source.copy(output)).encode())


def _header_field(header: str, name: str) -> str:
    match = re.search(rf"^{name}:(.*)", header, re.MULTILINE | re.IGNORECASE)
    return match[1].strip() if match else ""


def _check_language(header: str, entries: Sequence[Entry], options: ReadOptions) -> None:
    language = _header_field(header, "Language")
    if not options.target or not re.fullmatch(r"[a-z]{2,3}(?:[-_@].*)?", language):
        return
    is_started = any(found.value for entry in entries for found in entry.translations)
    agrees = names_target(language, options.target) or names_target(options.target, language)
    if is_started and not agrees and not names_language(language, options.source):
        raise InputError(
            f"the catalogue holds translations into {language}, which would be mixed with {options.target}; "
            "translate its .pot template instead"
        )


def _choose_rule(header: str, entries: Sequence[Entry], target: str | None) -> PluralRule | None:
    """The file's rule stands if the file is in the target language, or finished plurals depend on it."""
    own, usual = parse_rule(_header_field(header, "Plural-Forms")), rule_for(target or ENGLISH)
    is_used = any("msgid_plural" in entry.fields and entry.translations[0].value for entry in entries)
    is_targets = names_target(_header_field(header, "Language"), target) and (
        own and usual and len(own.counts) >= len(usual.counts)
    )
    if own and (not usual or is_used or is_targets or own.counts == usual.counts):
        return own
    return usual


def _complete_header(header: str, rule: PluralRule | None, target: str | None) -> str:
    wanted = {}
    if not re.search(r"charset=utf-8\b", _header_field(header, "Content-Type"), re.IGNORECASE):
        wanted["Content-Type"] = "text/plain; charset=UTF-8"
    if _header_field(header, "Content-Transfer-Encoding") == "ENCODING":
        wanted["Content-Transfer-Encoding"] = "8bit"
    if target and not names_target(_header_field(header, "Language"), target):
        wanted["Language"] = target.replace("-", "_")
    if (rule.header if rule else "") != _header_field(header, "Plural-Forms"):
        wanted["Plural-Forms"] = rule.header if rule else ""
    for name, value in wanted.items():
        line = f"{name}: {value}\n" if value else ""
        header, found = re.subn(rf"^{name}:.*\n?", line, header, count=1, flags=re.MULTILINE | re.IGNORECASE)
        if not found:
            header = header.removesuffix("\n") + "\n" + line if header else line
    return header


def _fill(source: Source, entry: Entry, rule: PluralRule | None) -> None:
    msgid = entry.fields["msgid"]
    line = source.line_at(msgid.start)
    if "msgid_plural" not in entry.fields:
        forms: dict[str, Form] = {"msgstr": Message(msgid.value, entry.flags, source.prose, line)}
    elif rule:
        forms = _plural_forms(entry, rule, source.prose, line)
    else:
        source.prose.leave(
            "the target's plural forms are unknown: give them in the header", line, msgid.value
        )
        return
    start = min(found.start for found in (*entry.comments, *entry.fields.values()))
    source.edit(start, entry.translations[-1].end, partial(_write_entry, source, entry, forms, start))


def _plural_forms(entry: Entry, rule: PluralRule, prose: Prose, line: int) -> dict[str, Form]:
    singular, plural = entry.fields["msgid"].value, entry.fields["msgid_plural"].value
    read: dict[str, Message] = {}

    def message(text: str) -> Message:
        if text not in read:
            read[text] = Message(text, entry.flags, prose, line)
        return read[text]

    def form(counts: Sequence[int]) -> Form:
        is_one = len(rule.counts) > 1 and counts[:1] == (1,)
        # Russian's first form also serves 21, so "One file" will not do for it.
        if is_one and (set(counts) <= {1} or placeholders(singular) == placeholders(plural)):
            return message(singular)
        if len(rule.counts) > 2 and counts and CountedMessage.suits(plural):
            count = counts[1] if is_one else counts[0]
            return CountedMessage(plural, count, message(plural), entry.flags, prose, line)
        return message(singular if is_one and set(counts) <= {0, 1} else plural)

    given = {keyword: found.value for keyword, found in entry.fields.items()}
    return {
        f"msgstr[{index}]": given.get(f"msgstr[{index}]") or form(counts)
        for index, counts in enumerate(rule.counts)
    }


def _write_entry(source: Source, entry: Entry, forms: dict[str, Form], start: int, output: Output) -> str:
    values = {
        keyword: form if isinstance(form, str) else form.write(output) for keyword, form in forms.items()
    }
    fields = source.newline.join(
        write_field(keyword, value, source.newline) for keyword, value in values.items()
    )
    text, end = source.text, entry.translations[0].start
    if "fuzzy" in entry.flags or not any(values.values()):
        return text[start:end] + fields
    if entry.flag_lines:
        at = entry.flag_lines[-1].start + 1
        return f"{text[start:at]}, fuzzy{text[at:end]}{fields}"
    # The flags come after all other comments but those that quote an earlier msgid.
    earlier = [comment for comment in entry.comments if comment.value.startswith("#|")]
    at = min(found.start for found in (*earlier, *entry.fields.values()))
    return f"{text[start:at]}#, fuzzy{source.newline}{text[at:end]}{fields}"
