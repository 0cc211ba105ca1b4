"""make install and make uninstall, and what make setup asks for."""

import os
import shutil
from pathlib import Path

import pytest

from support.building import build
from support.installing import PLAIN, install, make, run
from support.paths import ROOT
from support.running import Ftr

LEAVES_CALLED = 3


def tree(folder="."):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*"))


def test_a_staged_tree_works_wherever_it_is_moved():
    make("install", f"DESTDIR={os.getcwd()}/my stage", "prefix=/opt/it's ftr", umask=0o077)
    moved = Path("my stage/opt/it's ftr").rename("new place").resolve()
    assert tree("my stage") == ["opt"]
    for path in moved.rglob("*"):
        is_open = path.is_dir() or path.name == "ftr" and path.parent.name == "bin"
        assert path.stat().st_mode & 0o7777 == (0o755 if is_open else 0o644), path

    os.symlink(moved / "bin/ftr", "link")
    ftr = Ftr("./link")
    ftr("record", build("leaves.c"))
    assert ftr.calls()["leaf"] == LEAVES_CALLED
    Path("script.py").write_text("def greet(): pass\ngreet(); greet()\n")
    ftr("record", "--python", "/usr/bin/python3", "-S", "script.py")
    assert ftr.calls()["greet"] == 2

    Path("app.c").write_text('#include <ftr.h>\nint main(void) { FTR_REGION("work"); }\n')
    environment = {**PLAIN, "PKG_CONFIG_PATH": f"{moved}/share/pkgconfig"}
    flags = run("pkg-config", "--static", "--cflags", "--libs", "ftr", env=environment).stdout
    run("sh", "-c", f"cc -static -o app app.c {flags}")
    ftr("record", "./app")
    assert ftr.calls()["work"] == 1
    version = run("pkg-config", "--modversion", "ftr", env=environment).stdout
    assert ftr("--version").stdout == f"ftr {version}"

    make("uninstall", f"prefix={moved}")
    assert not moved.exists()


@pytest.mark.parametrize("place", [["DESTDIR={}", "prefix=/a b/c"], ["PREFIX={}/a b/c/"]])
def test_uninstall_leaves_nothing(place):
    place = [word.format(os.getcwd()) for word in place]
    make("install", *place)
    assert os.access("a b/c/bin/ftr", os.X_OK)
    make("uninstall", *place)
    assert tree() == []
    assert "ftr is not installed in" in make("uninstall", *place, status=2).stderr


def test_uninstall_keeps_what_is_not_ours():
    os.makedirs("share/man/man1")
    before = tree()
    install(".")
    # As if an older version had installed it.
    Path("lib/ftr/old.so").touch()
    with open("lib/ftr/installed-files", "a") as listed:
        listed.write("lib/ftr/old.so\n")
    install(".")
    assert not Path("lib/ftr/old.so").exists()
    Path("bin/other").touch()
    make("uninstall", f"prefix={os.getcwd()}")
    assert tree() == sorted([*before, "bin", "bin/other"])


@pytest.mark.parametrize("goals, wanted", [
    ("demo", "build"), ("install", "build"), ("deb", "deb"), ("test", "test"),
    ("test-quick", "test"), ("demo lint", "build develop"), ("", "develop")])
def test_setup_asks_for_what_the_goals_need(goals, wanted):
    shutil.copy(ROOT / "Makefile", ".")
    commands = run("make", "-n", "MAKE=true", "setup", *goals.split()).stdout
    assert commands.splitlines()[0] == f"scripts/install-packages {wanted}"
