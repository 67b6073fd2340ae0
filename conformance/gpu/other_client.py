"""Uses CUPTI as torch's profiler does from 2.15 on, without subscribing, between workloads.

Usage: other_client.py LIBRARY (ours|plain|start|stop|finalize)..
"""

import ctypes
import sys
import time
from ctypes import CFUNCTYPE, POINTER, byref, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path

import torch

KERNEL, KINDS, FORCED = 10, [1, 2, 10], 1
# PyTorch has loaded it, unless another is preloaded.
cupti = ctypes.CDLL("libcupti.so.12" if "libcupti.so.12" in Path("/proc/self/maps").read_text() else "libcupti.so.13")
buffers: dict[int, ctypes.Array] = {}
kinds_seen: list[int] = []


@CFUNCTYPE(c_uint64)
def clock() -> int:
    return 3 * time.monotonic_ns()


@CFUNCTYPE(None, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_size_t))
def request(data: ctypes.Array, size: ctypes.Array, limit: ctypes.Array) -> None:
    buffer = ctypes.create_string_buffer(4 << 20)
    data[0], size[0], limit[0] = ctypes.addressof(buffer), len(buffer), 0
    buffers[data[0]] = buffer


@CFUNCTYPE(None, c_void_p, c_uint32, c_void_p, c_size_t, c_size_t)
def complete(_context: int, _stream: int, data: int, _size: int, used: int) -> None:
    record = POINTER(c_uint32)()
    while data in buffers and cupti.cuptiActivityGetNextRecord(c_void_p(data), c_size_t(used), byref(record)) == 0:
        kinds_seen.append(record[0])


torch.ones(1).cuda()
for action in sys.argv[2:]:
    if action == "start":
        assert cupti.cuptiActivityRegisterTimestampCallback(clock) == 0
        assert cupti.cuptiActivityRegisterCallbacks(request, complete) == 0
        assert not any(cupti.cuptiActivityEnable(kind) for kind in KINDS)
    elif action == "stop":
        assert not any(cupti.cuptiActivityDisable(kind) for kind in KINDS)
        assert cupti.cuptiActivityFlushAll(FORCED) == 0
    elif action == "finalize":
        assert cupti.cuptiFinalize() == 0
    else:
        ctypes.CDLL(sys.argv[1]).run(f"launches {action} 500".encode())
        time.sleep(0.2)
print(f"the other client saw {kinds_seen.count(KERNEL)}")
