"""Marks that repeat a test, or skip it where the system cannot run it."""

import ctypes
import functools
import os
import platform
import struct
from pathlib import Path

import pytest

from support.building import STYLES

every_style = pytest.mark.parametrize("style", STYLES)
# The runtime is the same in both builds, and such a test asks nothing new of the recorder.
runtime_only = pytest.mark.parametrize("ftr", ["optimised"], indirect=True)


@functools.cache
def perf_refusal(with_kernel=False):
    """Why the kernel lets this user open no perf event, or None. It is asked without ftr."""
    libc = ctypes.CDLL(None, use_errno=True)
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, exclude_kernel, exclude_hypervisor = 1, 0x20, 0x40
    event = struct.pack("=II32xQ16x", software, 64,
                        exclude_hypervisor | (0 if with_kernel else exclude_kernel))
    descriptor = libc.syscall(number, event, 0, -1, -1, ctypes.c_ulong(0))
    if descriptor < 0:
        return os.strerror(ctypes.get_errno())
    os.close(descriptor)
    return None


needs_perf = pytest.mark.skipif(
    bool(perf_refusal()), reason=f"the kernel refuses perf events: {perf_refusal()}")
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
needs_attach = pytest.mark.skipif(
    platform.machine() != "x86_64" or (
        YAMA.exists() and int(YAMA.read_text()) > (2 if os.geteuid() == 0 else 0)),
    reason="attaching takes x86-64, and the permission of Yama")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")
