"""Terms that must be translated one way, or left alone."""

from collections.abc import Mapping


class Glossary:
    def __init__(self, terms: Mapping[str, str | None]) -> None:
        self.terms = dict(terms)
