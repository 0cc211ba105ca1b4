"""Marks that repeat a test, or skip it where the system cannot run it."""

import ctypes
import functools
import os
import platform
import struct

import pytest

from support.building import STYLES

every_style = pytest.mark.parametrize("style", STYLES)
# The runtime is the same in both builds, and such a test asks nothing new of the recorder.
runtime_only = pytest.mark.parametrize("ftr", ["optimised"], indirect=True)


@functools.cache
def perf_refusal():
    """Why the kernel lets this user open no perf event, or None. It is asked without ftr."""
    libc = ctypes.CDLL(None, use_errno=True)
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, exclude_kernel_and_hypervisor = 1, 0x60
    event = struct.pack("=II32xQ16x", software, 64, exclude_kernel_and_hypervisor)
    descriptor = libc.syscall(number, event, 0, -1, -1, ctypes.c_ulong(0))
    if descriptor < 0:
        return os.strerror(ctypes.get_errno())
    os.close(descriptor)
    return None


needs_perf = pytest.mark.skipif(
    bool(perf_refusal()), reason=f"the kernel refuses perf events: {perf_refusal()}")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")
