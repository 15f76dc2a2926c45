"""A LibreTranslate-compatible API and a page, over the library. It needs the `serve` extra."""
