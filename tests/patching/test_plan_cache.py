"""The cache of plans: what it is keyed by, that it changes nothing, and where it may be."""

import ctypes
import os
import re
import resource
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from support.building import program
from support.patching import EVERYTHING, own_calls, record
from support.running import Ftr, limited, untraced

SOURCE = r"""
#include <stdio.h>
#define KEPT __attribute__((noipa))
KEPT static int first(int n) { return n + 0x12345678; }
KEPT static int second(int n) { return first(n) + first(n); }
int main(void) { printf("%x\n", second(1)); }
__asm__(".pushsection .text\n.type tiny, %function\ntiny: ret\n.size tiny, . - tiny\n"
        ".skip PADDING, 1\n.popsection");
"""
CALLS = {"main": 1, "second": 1, "first": 2}
MB = 1 << 20
TRAILER_SIZE = 24
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


def app(*flags, padding=MB, style=None):
    return program(SOURCE.replace("PADDING", str(padding)), "-O1", "-Wl,--build-id", *flags,
                   style=style)


def entries(folder):
    """An entry that is written again is a new file."""
    return {path.name: path.stat().st_ino for path in Path(folder).iterdir()}


def draft_in(folder):
    """The flow has a bit for each byte of code, and so is larger."""
    return min(folder.iterdir(), key=lambda path: path.stat().st_size)


def outcome(ftr, *arguments):
    """All that a recording says and holds, apart from times and sizes."""
    result = ftr("record", "--no-samples", "--no-event", *arguments)
    messages = re.sub(r"[\d.]+ \w?B in", "", result.stderr)
    return result.stdout, messages, ftr.replay("--no-comment")


def check_works(ftr, binary, **options):
    result = ftr("record", *EVERYTHING, binary, **options)
    assert result.stdout == untraced(binary) and "warning" not in result.stderr
    assert own_calls(ftr) == CALLS


def replace_in(path, old, new):
    """Keeps the size, the time and the build id."""
    status, data = os.stat(path), Path(path).read_bytes()
    assert old in data and len(old) == len(new)
    Path(path).write_bytes(data.replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def reseal(path, data):
    """Writes a changed entry with the right checksum."""
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.restype = ctypes.c_uint64
    body = bytes(data[:-TRAILER_SIZE])
    path.write_bytes(data[:-8] + struct.pack("Q", checksum(body, ctypes.c_size_t(len(body)))))


# What is kept

@pytest.mark.parametrize("style, options", [
    (None, "-P ."),
    (None, "-P first -P nothing -U main"),
    (None, "-P . -A first@arg1 -R second@retval -A printf@arg1/s -H main"),
    (None, "-P . -T second@trace_off"),
    (None, "--force -l"),
    ("pg", "-U first -A second@arg1"),
    ("cyg", "-U first -Z 1"),
])
def test_a_cached_run_equals_an_uncached_one(ftr, plan_cache, monkeypatch, style, options):
    arguments = *options.split(), app(style=style)
    cold = outcome(ftr, *arguments)
    kept = entries(plan_cache)
    assert kept and outcome(ftr, *arguments) == cold and entries(plan_cache) == kept
    monkeypatch.setenv("FTR_CACHE_DIR", "")
    assert outcome(ftr, *arguments) == cold


def test_each_choice_has_its_own_plan(ftr, plan_cache, monkeypatch):
    binary = app()
    choices = ["-P .", "-P first", "-P f.rst", "--match glob -P f.rst", "-U first -P .",
               "-P . -U first", "-P . --no-libcall", "-P . -e", "-P . -l", "-P nothing",
               "-P nothing --force"]
    shared = [outcome(ftr, *choice.split(), binary) for choice in choices]
    monkeypatch.setenv("FTR_CACHE_DIR", "")
    assert shared == [outcome(ftr, *choice.split(), binary) for choice in choices]


def test_filters_share_a_plan_and_choices_share_the_flow(ftr, plan_cache):
    binary = app()
    record(ftr, *EVERYTHING, binary)
    kept = entries(plan_cache)
    record(ftr, *EVERYTHING, "-A", "first@arg1", "-H", "second", binary)
    assert entries(plan_cache) == kept and "first(1)" in ftr("replay").stdout
    assert "second" not in own_calls(ftr)
    record(ftr, "-P", "first", binary)
    assert own_calls(ftr) == {"first": 2}
    assert entries(plan_cache).items() > kept.items() and len(entries(plan_cache)) == len(kept) + 1


def test_a_small_file_is_not_kept(ftr, plan_cache):
    check_works(ftr, app(padding=16))
    assert not plan_cache.exists()


def test_a_file_that_was_edited_is_planned_again(ftr):
    binary = app()
    check_works(ftr, binary)
    replace_in(binary, struct.pack("I", 0x12345678), struct.pack("I", 0x21345678))
    assert untraced(binary) == "4268acf2\n"
    check_works(ftr, binary)


def test_the_debug_file_counts(ftr):
    binary = app()
    untraced("objcopy", "--only-keep-debug", binary, "app.debug")
    untraced("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", binary)
    os.rename("app.debug", "away")
    assert "matched no function" in ftr("record", "-P", "first", binary).stderr
    os.rename("away", "app.debug")
    record(ftr, "-P", "first", binary)
    assert own_calls(ftr) == {"first": 2}
    replace_in("app.debug", b"first\0", b"other\0")
    assert "matches no function" in ftr("record", "-P", "first", binary).stderr


def test_a_label_follows_the_debug_information(ftr):
    binary = app()
    record(ftr, "-P", "main (app.c)", binary)
    replace_in(binary, b"app.c\0", b"new.c\0")
    assert "matches no function" in ftr("record", "-P", "main (app.c)", binary).stderr


def test_another_build_of_ftr_shares_nothing(optimised_ftr, plan_cache):
    binary = app()
    shutil.copy(optimised_ftr.path, "ftr")
    shutil.copy(Path(optimised_ftr.path).with_name("libmcount.so"), ".")
    check_works(optimised_ftr, binary)
    kept = entries(plan_cache)
    check_works(Ftr("./ftr"), binary)
    assert entries(plan_cache) == kept
    replace_in("ftr", b"shorter than a jump", b"SHORTER than a jump")
    check_works(Ftr("./ftr"), binary)
    assert len(entries(plan_cache)) == 2 * len(kept)


# Damage

@pytest.mark.parametrize("damage", [
    lambda data: b"",
    lambda data: data[:len(data) // 2],
    lambda data: data[-TRAILER_SIZE:],
    lambda data: bytes(len(data)),
    lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:],
])
def test_a_damaged_entry_is_replaced(ftr, plan_cache, damage):
    binary = app()
    check_works(ftr, binary)
    whole = {path: path.read_bytes() for path in plan_cache.iterdir()}
    for path, data in whole.items():
        path.write_bytes(damage(data))
    check_works(ftr, binary)
    assert {path: path.stat().st_size for path in plan_cache.iterdir()} == \
        {path: len(data) for path, data in whole.items()}
    assert all(path.read_bytes() != damage(data) for path, data in whole.items())


def test_an_entry_under_another_name_is_not_used(ftr, plan_cache):
    binary = app()
    record(ftr, "-P", "first", binary)
    other = draft_in(plan_cache).rename("other")
    check_works(ftr, binary)
    other.rename(draft_in(plan_cache))
    check_works(ftr, binary)


def test_the_bytes_are_compared_before_patching(ftr, plan_cache):
    binary = app()
    check_works(ftr, binary)
    path = draft_in(plan_cache)
    data = bytearray(path.read_bytes())
    reseal(path, data)
    assert path.read_bytes() == data
    imports, = struct.unpack_from("I", data, 12)
    data[48 + 32 * imports + 8] ^= 1  # what the first edit expects to find
    reseal(path, data)
    check_works(ftr, binary)


def test_a_fifo_in_place_of_an_entry_does_not_block(ftr, plan_cache):
    binary = app()
    check_works(ftr, binary)
    path = draft_in(plan_cache)
    path.unlink()
    os.mkfifo(path)
    check_works(ftr, binary)
    assert path.is_file()


def test_recordings_may_run_at_once(ftr, plan_cache):
    binary = app()
    runs = [subprocess.Popen([ftr.path, "record", "-d", f"{n}.data", *EVERYTHING, binary],
                             stdout=subprocess.DEVNULL) for n in range(8)]
    assert [run.wait() for run in runs] == [0] * 8
    assert all(ftr.own_calls("-d", f"{n}.data").items() >= CALLS.items() for n in range(8))
    assert [path.suffix for path in plan_cache.iterdir()] == [".entry"] * 2


# Bounds

def plant(folder, number, size, suffix=".entry"):
    """A sparse file, whose number is also when it was last used."""
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / f"{number:032x}{suffix}"
    with open(path, "w") as file:
        file.truncate(size)
    os.utime(path, (number, number))
    return path


@pytest.mark.parametrize("count, size, left", [(8, 100 * MB, 5), (1100, 1, 998)])
def test_the_oldest_entries_make_room(ftr, plan_cache, count, size, left):
    planted = [plant(plan_cache, number, size) for number in range(count)]
    check_works(ftr, app())
    assert [path for path in planted if path.exists()] == planted[-left:]


def test_a_use_makes_an_entry_new(ftr, plan_cache):
    binary = app()
    check_works(ftr, binary)
    os.utime(draft_in(plan_cache), (1, 1))
    check_works(ftr, binary)
    assert draft_in(plan_cache).stat().st_mtime > 1


def test_what_a_killed_recording_left_is_removed_and_other_files_are_not(ftr, plan_cache):
    abandoned = plant(plan_cache, 1, 10, ".entry.123.unfinished")
    other = plant(plan_cache, 2, 1000 * MB, ".iso")
    check_works(ftr, app())
    assert not abandoned.exists() and other.exists()


def test_an_entry_that_cannot_be_finished_leaves_nothing(optimised_ftr, plan_cache):
    check_works(optimised_ftr, app(padding=16 * MB), preexec_fn=limited(resource.RLIMIT_FSIZE, MB))
    assert [path.suffix for path in plan_cache.iterdir()] == [".entry"]


@pytest.mark.parametrize("options", ["size=1m", "ro"])
def test_a_disk_that_is_nearly_full_or_read_only_is_left_alone(optimised_ftr, plan_cache, options):
    plan_cache.mkdir()
    private = "--map-root-user", "--mount", "sh", "-ec"
    mount = f'mount -t tmpfs -o mode=700,{options} none "$FTR_CACHE_DIR"'
    if Ftr("unshare")(*private, mount, status=None).returncode:
        pytest.skip("no file system can be mounted")
    script = f'{mount}; "$0" record -P . "$1" >/dev/null; ls -A "$FTR_CACHE_DIR"'
    assert not Ftr("unshare")(*private, script, optimised_ftr.path, app()).stdout
    assert own_calls(optimised_ftr) == CALLS


# Places

@pytest.mark.parametrize("variables, place", [
    ({"HOME": "{}/home"}, "home/.cache/ftr"),
    ({"HOME": "{}/home", "XDG_CACHE_HOME": "{}/home/xdg"}, "home/xdg/ftr"),
    ({"HOME": "{}/home", "XDG_CACHE_HOME": "home/relative"}, "home/.cache/ftr"),
    ({"HOME": "{}/home", "FTR_CACHE_DIR": "{}/home/own"}, "home/own"),
    ({"HOME": "{}/home", "FTR_CACHE_DIR": ""}, None),
    ({"HOME": "{}/home/missing"}, None),
    ({"XDG_CACHE_HOME": "/dev/null"}, None),
    ({}, None),
])
def test_where_the_cache_is(ftr, variables, place):
    os.mkdir("home")
    check_works(ftr, app(), umask=0,
                env={name: value.format(os.getcwd()) for name, value in variables.items()})
    made = list(Path("home").rglob("*"))
    assert {str(path.parent) for path in made if path.is_file()} == ({place} if place else set())
    assert place or not made
    assert not any(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for path in made)


SPOILERS = [lambda path: path.chmod(0o770),
            pytest.param(lambda path: os.chown(path, NOBODY, -1), marks=as_root)]


@pytest.mark.parametrize("spoil", SPOILERS)
def test_a_folder_that_another_may_write_is_not_used(ftr, plan_cache, spoil):
    plan_cache.mkdir()
    spoil(plan_cache)
    check_works(ftr, app())
    assert not entries(plan_cache)


@pytest.mark.parametrize("spoil", SPOILERS)
def test_an_entry_that_another_may_write_is_not_used(ftr, plan_cache, spoil):
    binary = app()
    check_works(ftr, binary)
    path = draft_in(plan_cache)
    before = path.stat().st_ino
    spoil(path)
    check_works(ftr, binary)
    assert path.stat().st_ino != before


@as_root
def test_under_sudo_nothing_is_left_in_the_users_home(ftr):
    os.mkdir("home")
    os.chown("home", NOBODY, NOBODY)
    check_works(ftr, app(), env={"HOME": os.path.abspath("home")})
    assert not os.listdir("home")
