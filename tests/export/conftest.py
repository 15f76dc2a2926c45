import shutil

import pytest

from support.toy_marian import trained_marian  # noqa: F401


@pytest.fixture
def checkpoint(trained_marian, tmp_path):  # noqa: F811
    """A copy of the trained Marian, free to be changed."""
    return shutil.copytree(trained_marian, tmp_path / "checkpoint")
