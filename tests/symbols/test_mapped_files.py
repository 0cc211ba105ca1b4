"""Names come from the file that the process really mapped, wherever that is."""

import ctypes
import os
import subprocess
from pathlib import Path

import pytest

from support.building import LIBRARY, build

BUILD_IDS = ["-Wl,--build-id", "-Wl,--build-id=none"]
each_build_id = pytest.mark.parametrize("build_id", BUILD_IDS, ids=["id", "no-id"])
each_way = pytest.mark.parametrize("style", ["pg", None], ids=["hooks", "patches"])


def as_ordinary_user():
    """With these capabilities, /proc/PID/map_files would answer every question."""
    drop_from_bounding_set, admin, checkpoint = 24, 21, 40
    for capability in admin, checkpoint:
        ctypes.CDLL(None).prctl(drop_from_bounding_set, ctypes.c_ulong(capability), 0, 0, 0)


def with_function(name, output, style, *flags):
    Path("source.c").write_text(f"static int {name}(int x) {{ return x + 1; }}\n"
                                f"int entry(int x) {{ return {name}(x); }}\n"
                                "int main(void) { return entry(-1); }")
    return build(Path("source.c"), style=style, flags=flags, output=output)


@each_build_id
@each_way
@pytest.mark.parametrize("how", ["unlinked", "replaced", "memory"])
def test_plugin_that_is_gone_before_its_first_call(ftr, how, style, build_id):
    with_function("inner", "plugin.so", style, *LIBRARY, build_id)
    with_function("wrong", "other.so", style, *LIBRARY, build_id)
    options = ["--no-libcall"] if style else ["-P", "inner|wrong@*"]
    result = ftr("record", *options, build("symbols/vanishing.c", style="pg"), how,
                 preexec_fn=as_ordinary_user)
    assert ftr.calls()["inner"] == 1 and "warning" not in result.stderr


@each_build_id
@each_way
def test_program_that_is_unlinked_before_it_runs(ftr, style, build_id):
    with_function("inner", "program", style, build_id)
    ftr("record", "-P", "inner", "sh", "-c", "exec 3<program; rm program; /proc/self/fd/3",
        preexec_fn=as_ordinary_user)
    assert ftr.calls()["inner"] == 1


@each_build_id
@each_way
@pytest.mark.parametrize("namespaces", ["-Urm", "-Urmpf --mount-proc"])
def test_program_on_a_mount_of_its_own(ftr, style, build_id, namespaces):
    unshare = ["unshare", *namespaces.split()]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("the kernel refuses namespaces")
    os.mkdir("private")
    with_function("inner", "program", style, build_id)
    with_function("wrong", "private/program", style, build_id)
    script = "mount -t tmpfs none private && cp program private && private/program"
    ftr("record", "-P", "inner|wrong", *unshare, "sh", "-c", script, preexec_fn=as_ordinary_user)
    assert ftr.calls()["inner"] == 1


@each_way
def test_program_that_is_overwritten_by_one_of_its_size_and_time(ftr, style):
    for name in "first", "other":
        with_function(f"in_{name}", name, style, BUILD_IDS[1])
        os.utime(name, (0, 0))
    ftr("record", "-P", "^in_", "sh", "-c", "cp -p first run; ./run; cp -p other run; ./run")
    assert ftr.calls().items() >= {"in_first": 1, "in_other": 1}.items()


@each_build_id
@each_way
@pytest.mark.parametrize("how", ["memory", "unlinked", "rewritten"])
def test_plugins_that_are_loaded_by_one_name_in_turn(ftr, how, style, build_id):
    for name in "first", "second":
        with_function(f"in_{name}", f"{name}.so", style, *LIBRARY, build_id, "-g")
    options = ["--no-libcall"] if style else ["-P", "^in_@*"]
    ftr("record", *options, build("symbols/plugins_in_turn.c", style="pg"), how,
        preexec_fn=as_ordinary_user)
    assert ftr.calls().items() >= {"in_first": 1, "in_second": 1}.items()
