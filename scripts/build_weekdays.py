"""Writes each language's `weekdays.toml` from the Unicode CLDR: `python scripts/build_weekdays.py`.

A language gets one if it has an `amounts.toml` or models of its own. Needs Babel, from the `test` extra.
"""

from babel import Locale

from build_cldr import CREDIT, OTHER_SCRIPTS
from nmt_runtime.languages import get_language, known_tags
from nmt_runtime.languages.language import DATA

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def weekdays(tag: str) -> str:
    """In the notation of `phrases.toml`. A second script is only read."""
    locales = [Locale.parse(name.replace("-", "_")) for name in (tag, *OTHER_SCRIPTS.get(tag, ()))]
    lines = [f"# {CREDIT}. Written by scripts/build_weekdays.py."]
    for width, prefix in (("wide", ""), ("abbreviated", "short_")):
        for number, day in enumerate(DAYS):
            forms = dict.fromkeys(locale.days["stand-alone"][width][number] for locale in locales)
            lines.append(f'{prefix}{day} = "{"; ".join(forms)}"')
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for tag in sorted(known_tags()):
        if (DATA / tag / "amounts.toml").exists() or get_language(tag).own_models == tag:
            (DATA / tag / "weekdays.toml").write_text(weekdays(tag), "utf-8")
