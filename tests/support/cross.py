"""Building Arm64 programs. Under tests/arm64/run they start as any other."""

import os

from support import building
from support.paths import BUILD, NATIVE_BUILD, ROOT
from support.running import Ftr

ARM64_PROGRAMS = ROOT / "tests/arm64/programs"

# The emulated ftr, and the one for this machine, which reads the same traces sooner.
arm64 = Ftr(BUILD / "ftr")
native = Ftr(NATIVE_BUILD / "ftr")

IS_FULL = os.environ.get("FTR_MATRIX") == "full"


def find(source):
    is_ours = isinstance(source, str) and (ARM64_PROGRAMS / source).exists()
    return ARM64_PROGRAMS / source if is_ours else source


def build(*sources, **options):
    """Also finds files in tests/arm64/programs."""
    return building.build(*map(find, sources), **options)
