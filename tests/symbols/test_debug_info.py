"""Debug information in each form and place: it is read, or the message says what is in the way."""

import ctypes
import functools
import http.server
import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from support.building import STYLES, build
from support.paths import PROGRAMS
from support.running import untraced

DESCRIBED = PROGRAMS / "symbols/described.c"
CALL = "area({x = 2, y = 3}, 7) = 42"


def run(*command):
    """For a tool that an older system may lack, or that lacks the form."""
    if not shutil.which(command[0]) or subprocess.run(command, capture_output=True).returncode:
        pytest.skip(f"cannot run {' '.join(map(str, command))}")


def compile_app(*flags, compiler="gcc", output="app"):
    """Not through the cache of builds, which keeps no .dwo file."""
    run(compiler, "-g", *STYLES["pg"], *flags, "-c", DESCRIBED, "-o", f"{output}.o")
    run(compiler, *STYLES["pg"], "-Wl,--build-id", *flags, f"{output}.o", "-o", output)


def separate(path, *options):
    """Strips app, whose debug file goes to the path."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", *options, "app", path)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={path}", "app")


def build_id(path="app"):
    return re.search(r"Build ID: (\w+)", untraced("readelf", "-n", path))[1]


def libdw_of(ftr):
    return Path(re.search(r"libdw\S* => (\S+)", untraced("ldd", ftr.path))[1])


def libdw_version(ftr):
    library = ctypes.CDLL(libdw_of(ftr))
    library.dwfl_version.restype = ctypes.c_char_p
    return library.dwfl_version(None).decode()


def record(ftr, *options, **keywords):
    return ftr("record", "--no-libcall", "-A", "area", "-R", "area", *options, "./app",
               **keywords).stderr


def assert_all_is_read(ftr, *options, **keywords):
    assert "warning" not in record(ftr, *options, **keywords)
    assert CALL in ftr.replay("-F", "area")[0]
    assert "described.c:10 " in ftr.replay("--srcline", "-F", "area")[0]
    assert "corner.x * corner.y" in ftr("annotate", *options, "area", **keywords).stdout
    survey = json.loads(ftr("check", "--format", "json", *options, "./app", **keywords).stdout)
    assert str(DESCRIBED) in [row["path"] for row in survey["modules"][0]["sources"]]


@pytest.mark.parametrize("form", ["zlib", "zlib-gnu", "zstd"])
@pytest.mark.parametrize("is_separate", [False, True])
def test_compressed_sections(ftr, form, is_separate):
    compile_app()
    if is_separate:
        separate("app.debug", f"--compress-debug-sections={form}")
    else:
        run("objcopy", f"--compress-debug-sections={form}", "app")
    assert_all_is_read(ftr)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
def test_dwo_files(ftr, compiler, version):
    compile_app("-gsplit-dwarf", f"-gdwarf-{version}", compiler=compiler)
    assert_all_is_read(ftr)


def pack():
    compile_app("-gsplit-dwarf", "-gdwarf-4")
    run("dwp", "-e", "app", "-o", "app.dwp")
    os.unlink("app.dwo")


def test_a_package(ftr):
    if libdw_version(ftr) < "0.191":
        pytest.skip("this libdw reads no package")
    pack()
    assert_all_is_read(ftr)


def assert_explained(ftr, reason):
    for options in ["-a"], ["-A", "area"], ["-A", "area@arg1.x"]:
        said = ftr("record", *options, "./app").stderr.splitlines()
        about_values = [line for line in said if "values of" in line]
        assert all(reason in line for line in about_values)
        # A pattern cannot match a function that has lost its name with the debug file.
        assert bool(about_values) == (options == ["-a"] or "area" in ftr.calls())
    ftr("record", "./app")
    assert reason in ftr("check", "./app").stderr
    assert reason in ftr("annotate", "--top", "1").stdout


def test_a_package_that_libdw_cannot_read_is_named(ftr):
    if libdw_version(ftr) >= "0.191":
        pytest.skip("this libdw reads packages")
    pack()
    assert_explained(ftr, f".dwp package, which libdw {libdw_version(ftr)} cannot read")


def test_a_missing_dwo_file_is_named(ftr):
    compile_app("-gsplit-dwarf")
    os.unlink("app.dwo")
    assert_explained(ftr, "app.dwo cannot be read: No such file")
    assert "described.c:12 " in ftr.replay("--srcline", "-F", "area")[0]


def test_a_missing_debug_file_is_named(ftr):
    compile_app()
    separate("elsewhere/app.debug")
    assert_explained(ftr, "app.debug, is not to be found")


def test_a_missing_file_of_dwz_is_named(ftr):
    share_with_dwz("elsewhere/common.debug")
    assert_explained(ftr, "/nowhere/common.debug, which is not to be found")


def test_a_typedef_of_a_lost_type_is_not_void(ftr):
    for name in "app", "other":
        Path(f"{name}.c").write_text(f"#include <stdio.h>\ntypedef long {name};\n"
                                     f"{name} get(void) {{ return ftell(stdin); }}\n"
                                     "int main(void) { get(); return 0; }")
        run("gcc", "-g", *STYLES["pg"], f"{name}.c", "-o", name)
    run("dwz", "-m", "lost.debug", "-M", "/nowhere/common.debug", "app", "other")
    assert "values of get: dwz moved" in ftr("record", "-R", "get", "./app").stderr
    assert "get() = ?" in ftr.replay("--no-libcall", "-F", "get")[0]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", [
    [], ["-O2"], ["-gdwarf-2"], ["-gdwarf-4", "-fdebug-types-section"], ["-gdwarf64"],
    ["-O2", "-flto"]], ids=" ".join)
def test_a_function_is_at_the_line_of_its_name(ftr, compiler, flags):
    source = PROGRAMS / "symbols/definitions.cpp"
    run(compiler, "-g", *STYLES["cyg"], *flags, source, "-o", "app")
    ftr("record", "./app")
    marked = {number for number, line in enumerate(source.read_text().splitlines(), 1)
              if line.endswith("// here")}
    rows = ftr.json("report", "--no-libcall")["functions"]
    assert {(Path(row["file"]).name, row["line"]) for row in rows} == {
        (source.name, number) for number in marked}


def share_with_dwz(path):
    compile_app()
    compile_app("-O1", output="other")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    run("dwz", "-m", path, "-M", "/nowhere/common.debug", "app", "other")


def test_a_common_file_of_dwz(ftr):
    share_with_dwz("store/.dwz/common.debug")
    assert_all_is_read(ftr, "--debug-dir", "store")


@pytest.mark.parametrize("place", ["name", "path", "build id"])
def test_a_debug_directory(ftr, place):
    compile_app()
    separate({"name": "store/app.debug", "path": f"store/{os.getcwd()}/app.debug",
              "build id": f"store/.build-id/{build_id()[:2]}/{build_id()[2:]}.debug"}[place])
    ftr("record", "./app")
    assert "area" not in ftr.calls()
    os.mkdir("empty")
    assert_all_is_read(ftr, "--debug-dir", "store", "--debug-dir", "empty")


def test_a_debug_file_of_another_build_is_passed_over(ftr):
    compile_app("-O1")
    separate("store/app.debug")
    compile_app()
    separate("elsewhere/app.debug")
    ftr("record", "--debug-dir", "store", "./app")
    assert "area" not in ftr.calls()


@pytest.mark.parametrize("directory, message", [
    ("absent", "No such file"), ("/dev/null", "Not a directory"), ("a:b", "no colon")])
def test_bad_directories_are_refused(ftr, directory, message):
    os.mkdir("a:b")
    assert message in ftr("check", "--debug-dir", directory, "true", status=2).stderr


class Server(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *arguments):
        self.server.requests.append(self.path)


@pytest.fixture
def server(ftr):
    """It serves ./served on loopback, and its environment names no other server and no proxy."""
    client = libdw_of(ftr).with_name("libdebuginfod.so.1")
    if not client.exists() or "libcurl" not in untraced("ldd", client):
        pytest.skip("there is no libdebuginfod that can download")
    handler = functools.partial(Server, directory=os.path.abspath("served"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests = []
        server.environment = {
            **{name: value for name, value in os.environ.items()
               if "proxy" not in name.lower() and not name.startswith("DEBUGINFOD")},
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": os.path.abspath("cache")}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_only_the_option_downloads(ftr, server):
    compile_app()
    separate(f"served/buildid/{build_id()}/debuginfo")
    record(ftr, env=server.environment)
    ftr("check", "./app", env=server.environment)
    assert server.requests == [] and "area" not in ftr.calls()
    assert_all_is_read(ftr, "--debuginfod", env=server.environment)
    assert server.requests.count(f"/buildid/{build_id()}/debuginfo") == 1


def test_a_server_that_lacks_the_file_does_no_harm(ftr, server):
    compile_app()
    separate("elsewhere/app.debug")
    assert "by address" in record(ftr, "--debuginfod", env=server.environment)
    assert f"/buildid/{build_id()}/debuginfo" in server.requests


def test_downloads_need_a_server(ftr):
    done = ftr("check", "--debuginfod", "true", env={**os.environ, "DEBUGINFOD_URLS": ""}, status=2)
    assert "DEBUGINFOD_URLS" in done.stderr


def test_every_run_gets_the_same_environment(ftr, server):
    built = build("symbols/environment_printer.c", flags=["-s"])
    shown = ftr("record", "--repeat", "3", built, env=server.environment).stdout.splitlines()
    assert shown == [server.environment["DEBUGINFOD_URLS"]] * 3 and server.requests == []


@pytest.mark.parametrize("linker", [
    ["-fuse-ld=lld", "-Wl,-z,retpolineplt"], ["-fuse-ld=lld", "-Wl,-z,retpolineplt,-z,now"],
    ["-fuse-ld=lld", "-Wl,-z,force-ibt"], ["-fuse-ld=lld"], ["-fuse-ld=mold"], ["-fuse-ld=gold"],
    ["-fuse-ld=bfd", "-Wl,-z,ibtplt"], ["-fuse-ld=bfd", "-Wl,-z,now"]], ids=" ".join)
@pytest.mark.parametrize("style", ["pg", "cyg"])
def test_hooks_are_found_through_any_plt(ftr, linker, style):
    run("clang", "-g", *STYLES[style], *linker, DESCRIBED, "-o", "app")
    assert "warning" not in ftr("record", "./app").stderr
    assert {"main": 1, "area": 1, "fflush": 1}.items() <= ftr.calls().items()
    assert ftr.json("check", "./app")["modules"][0]["instrumented"] == 2
