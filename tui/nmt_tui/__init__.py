"""The chat for two people who share no language."""

import nmt_runtime  # noqa: F401  (turns telemetry off before any library is imported)
