"""Turns checkpoints into model folders, and downloads and installs them."""

import nmt_runtime  # noqa: F401  (turns telemetry off before any library is imported)
