"""The chat: two people, two languages, one terminal."""

import os

import nmt_runtime  # noqa: F401  (turns telemetry off before any library is imported)

# The Kitty keyboard protocol loses text composed with an input method. Textual reads this as it is imported.
os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
