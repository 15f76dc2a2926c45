"""onnxruntime sessions for a model's graphs, on the device that was asked for and no other."""

import io
import re
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import onnxruntime

from nmt_runtime.errors import DeviceError, ModelError
from nmt_runtime.options import EngineOptions, Precision

Session: TypeAlias = onnxruntime.InferenceSession
ChosenDevice = Literal["cpu", "cuda"]

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_PROVIDER_OPTIONS = {"cpu": {}, "cuda": {"use_tf32": "0"}}  # TF32 would keep 10 of a float's 23 bits
_FATAL_ONLY = 4  # errors reach us as exceptions, so onnxruntime need not print them too
_FIRST_REGION_BYTES = 256 << 20  # of address space: only the pages that are used take memory


@cache
def _share_working_memory() -> None:
    """One region for all graphs. In several, each would leave gaps that the others cannot fill."""
    arena, usual = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    onnxruntime.create_and_register_allocator(
        onnxruntime.OrtMemoryInfo("Cpu", arena, 0, usual),
        onnxruntime.OrtArenaCfg({"initial_chunk_size_bytes": _FIRST_REGION_BYTES}),
    )


def open_session(
    graph: Path | bytes, device: ChosenDevice, *, threads: int = 1, avoid_saturation: bool = False
) -> Session:
    _share_working_memory()
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.intra_op_num_threads = threads  # a batch for each core is faster than one that they share
    options.add_session_config_entry("session.force_spinning_stop", "1")  # helpers sleep between runs
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # it remembers a plan for every shape, and ours change at each step
    # As the graph was written, which finishes with each large tensor before it makes the next.
    options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
    if avoid_saturation:  # the same sums, with a slower kernel and a copy of the weights
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return Session(
            graph, options, providers=[(_PROVIDERS[device], _PROVIDER_OPTIONS[device])], enable_fallback=0
        )
    except Exception as error:  # onnxruntime's exceptions share no narrower base
        raise ModelError(f"onnxruntime cannot load the model on {device}: {_first_line(error)}") from error


def int8_saturates(probe: Path) -> bool:
    """Whether this processor clips pairs of int8 products to 16 bits, as x86 without VNNI does."""
    session = open_session(probe, "cpu")
    (values,) = session.get_inputs()
    (errors,) = session.run(None, {values.name: np.full(values.shape, 255, np.uint8)})
    return bool(errors.any())


def choose_device(options: EngineOptions) -> tuple[ChosenDevice, Precision]:
    if options.device == "cuda" and options.precision == "int8":
        raise DeviceError(
            "CUDA runs the float32 graphs only: leave out --precision int8, or use --device cpu"
        )
    if options.device == "cpu" or options.precision == "int8":
        return "cpu", options.precision or "int8"
    obstacle = _cuda_obstacle()
    if obstacle is None:
        return "cuda", "float32"
    if options.device == "cuda":
        raise DeviceError(f"CUDA cannot be used: {obstacle}; or use --device cpu")
    return "cpu", options.precision or "int8"


def _cuda_obstacle() -> str | None:
    if _PROVIDERS["cuda"] not in onnxruntime.get_available_providers():
        return (
            "this onnxruntime is the CPU build, which also hides the GPU one. Run `pip uninstall -y "
            'onnxruntime onnxruntime-gpu`, then `pip install "onnxruntime-gpu[cuda,cudnn]"`'
        )
    from nmt_runtime.engine.gather_graph import gather_graph

    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    with redirect_stdout(io.StringIO()):  # it prints its complaints where the translation goes
        onnxruntime.preload_dlls()
    try:
        # Where its libraries fail to load, onnxruntime quietly opens the session on the CPU.
        if _PROVIDERS["cuda"] in open_session(gather_graph(axis=0), "cuda").get_providers():
            return None
        cause = "its libraries did not load"
    except ModelError as error:
        cause = _first_line(error.__cause__ or error)
    return (
        f"onnxruntime-gpu cannot start it ({cause}). Check the driver with `nvidia-smi`, check "
        'CUDA_VISIBLE_DEVICES, and run `pip install "onnxruntime-gpu[cuda,cudnn]"`'
    )


def _first_line(error: BaseException) -> str:
    line = str(error).strip().partition("\n")[0]
    cuda = re.search(r"CUDA failure \d+: [^;]*\w", line)  # which lies among C++ signatures
    return cuda[0] if cuda else line
