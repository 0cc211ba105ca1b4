"""Where the source, the build under test and the test programs are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("FTR_BUILD", "build")
PROGRAMS = ROOT / "tests/programs"
# Set by tests/arm64/run. Programs are then built for that machine, and its ftr is emulated.
TRIPLET = os.environ.get("FTR_TRIPLET")
NATIVE_BUILD = ROOT / os.environ.get("FTR_NATIVE_BUILD", "build") if TRIPLET else BUILD
REQUESTS = ROOT / "examples/requests/requests.c"
