"""Trains translation models in PyTorch."""

import nmt_runtime  # noqa: F401  (turns telemetry off before any library is imported)
