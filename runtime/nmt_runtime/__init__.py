"""Offline translation on onnxruntime."""

import os

# Both libraries read these as they are imported, and every other package of ours imports this one first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
