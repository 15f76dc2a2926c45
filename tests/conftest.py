import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

import nmt_runtime  # noqa: F401  (turns telemetry off before any test imports onnxruntime)

SHARED = Path(__file__).resolve().parents[2] / "shared"
GPU_TESTS = Path(__file__).resolve().with_name("cuda")

# Set on import, so that fixtures of every scope and every subprocess inherit it. Nothing listens on port 1.
os.environ["NMT_FIREFOX_INDEX"] = "http://127.0.0.1:1/models.json"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_configure(config):
    """The other tests expect the CPU, and a process chooses only once whether it sees a GPU."""
    if not all(Path(argument).resolve().is_relative_to(GPU_TESTS) for argument in config.args):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(autouse=True)
def nmt_home(tmp_path_factory, monkeypatch):
    """An empty home for each test, so that none sees the user's models or settings."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("NMT_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the corpora and cases in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def t5_checkpoint():
    """The real t5-small, from the hub's cache or the hub. Without either, only CI fails."""
    from huggingface_hub import snapshot_download

    try:
        files = ["*.json", "spiece.model", "model.safetensors"]
        return Path(snapshot_download("google-t5/t5-small", allow_patterns=files))
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"needs google-t5/t5-small, which could not be downloaded: {error}")


@pytest.fixture(scope="session")
def run_cache(tmp_path_factory):
    """A folder that all the workers of this run share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base


@pytest.fixture(scope="session")
def t5_small(t5_checkpoint, run_cache):
    """t5-small as a model folder, exported once for all workers. Copy it before changing it."""
    from nmt_export.readers.registry import read_checkpoint
    from nmt_export.writer import write_model

    folder = run_cache / "t5-small"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            write_model(read_checkpoint(t5_checkpoint), folder)
    return folder


@pytest.fixture(scope="session")
def students(run_cache):
    """The real Firefox students: their `files`, a converted `folder`, or `install` into the test's home."""
    from support.students import Students

    if not os.environ.get("NMT_TEST_FIREFOX"):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip  # or CI would be green without them
        give_up("needs NMT_TEST_FIREFOX, a folder of Mozilla's model files or a folder of such folders")
    return Students(Path(os.environ["NMT_TEST_FIREFOX"]), run_cache)


@pytest.fixture(scope="session")
def student(students):
    """The model folder of a real student of any direction, which its manifest gives."""
    return students.folder(students.any)


@pytest.fixture(scope="session")
def student_en_pt(students):
    return students.folder("en-pt")


@pytest.fixture(scope="session")
def student_pt_en(students):
    return students.folder("pt-en")


@pytest.fixture
def portuguese(students, nmt_home):
    """The test's home, with firefox-en-pt and firefox-pt-en installed."""
    students.install("en-pt", "pt-en")
    return nmt_home
