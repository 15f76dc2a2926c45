"""Dropout that is cheap on a CPU, where drawing a random number for each value costs as much as a layer."""

from functools import cache

import torch
from torch import Tensor, nn

OFFSETS = 1 << 20


@cache
def _mask_pool(rate: float, size: int, dtype: torch.dtype) -> Tensor:
    draws = torch.rand(size, generator=torch.Generator().manual_seed(0))
    return ((draws >= rate) / (1 - rate)).to(dtype)


def dropout(values: Tensor, rate: float) -> Tensor:
    """Mask `values` with a window, at a random offset, onto one long mask that is drawn once."""
    if rate == 0:
        return values
    if values.is_cuda:
        return nn.functional.dropout(values, rate)
    count = values.numel()
    pool = _mask_pool(rate, 1 << (count + OFFSETS).bit_length(), values.dtype)
    offset = int(torch.randint(OFFSETS, ()))
    return values * pool[offset : offset + count].view(values.shape)
