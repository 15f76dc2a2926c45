import pytest
import torch


@pytest.fixture(autouse=True)
def one_thread():
    """Tiny networks only lose by more, and test workers share the cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
