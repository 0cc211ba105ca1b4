"""From a repository to a user: make dist, a clone's make install, and make deb."""

import os
import pwd
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support.building import build
from support.installing import PLAIN, run
from support.paths import ROOT
from support.running import Ftr

PREFIX = "it's #1 $HOME"


def git(*arguments, **options):
    return run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments,
               **options).stdout


def make(folder, *arguments, **options):
    return run("make", "-s", f"-j{os.cpu_count()}", "-C", folder, *arguments, **options)


def contents(folder):
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    return {path: (Path(folder, path).read_bytes(), os.access(Path(folder, path), os.X_OK))
            for path in paths if path.parts[0] not in (".git", "build")}


@pytest.fixture
def origin():
    """The URL of a repository with the sources as they are now, committed or not."""
    git("init", "-q", "--bare", "origin")
    git("--git-dir=origin", f"--work-tree={ROOT}", "add", "-A")
    git("--git-dir=origin", f"--work-tree={ROOT}", "commit", "-qm", "Release")
    return Path("origin").resolve().as_uri()


@pytest.fixture
def public():
    """A folder that any user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def check_tarball(origin):
    """Returns its sources, unpacked."""
    make("clone", "dist")
    git("clone", "-q", origin, "second", umask=0o077)
    git("-C", "second", "config", "tar.umask", "user")
    shutil.copytree("clone/build", "second/build", ignore=shutil.ignore_patterns("*.gz"),
                    copy_function=shutil.copy)
    make("second", "dist", umask=0o077, env={**PLAIN, "TZ": "UTC-9"})
    [tarball] = Path("clone/build").glob("ftr-*.tar.gz")
    assert tarball.read_bytes() == Path("second/build", tarball.name).read_bytes()
    run("tar", "xf", tarball)
    sources = Path(tarball.name.removesuffix(".tar.gz"))
    assert contents(sources) == contents("clone")
    return sources


def build_without_git(sources):
    os.mkdir("no git")
    Path("no git/git").write_text(f"#!/bin/sh\ntouch '{os.getcwd()}/git was run'\nexit 127\n")
    os.chmod("no git/git", 0o755)
    environment = {**PLAIN, "PATH": f"{os.getcwd()}/no git:{PLAIN['PATH']}"}
    run(sources / "configure", "CFLAGS=-O0", env=environment)
    make(sources, env=environment)
    assert not Path("git was run").exists()


def check_package(package, command):
    report = run("lintian", "--allow-root", "--no-cfg", "--no-override", "--fail-on",
                 "error,warning", package)
    assert report.stdout == ""
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    needed = set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", command).stdout))
    provided = [needed & {Path(line).name for line in run("dpkg", "-L", name).stdout.splitlines()}
                for name in (item.split()[0] for item in depends.split(","))]
    assert all(provided) and set().union(*provided) == needed


def check_main_job(prefix, public):
    options = {"cwd": public / f"work in {prefix.name}", "env": PLAIN}
    options["cwd"].mkdir()
    options["cwd"].chmod(0o777)
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
    ftr = Ftr(prefix / "bin/ftr")
    for program, function in [(["../hooked"], "leaf"), (["-P", ".", "../plain"], "leaf"),
                              (["--python", "python3", "-S", "../script.py"], "greet")]:
        assert ftr("record", *program, **options).stderr.endswith(" 0 lost\n")
        assert ftr.calls("-d", options["cwd"] / "ftr.data")[function] == 3
        assert function in ftr("graph", "--all", **options).stdout
    assert (options["cwd"] / "ftr.data").stat().st_uid != 0
    assert "FTR-RECORD(1)" in run("man", "-M", prefix / "share/man", "ftr-record", **options).stdout


@pytest.mark.slow
def test_release(origin, public):
    """One test, so that the sources are compiled once."""
    git("clone", "-q", origin, "clone")
    run("clone/configure", f"--prefix={public / PREFIX}", "CFLAGS=-O0")
    sources = check_tarball(origin)
    build_without_git(sources)

    # The clone has the same sources, so it gets their objects. It also configures itself anew.
    os.utime("clone/build/config.mk", (0, 0))
    make("clone", "build/config.mk")
    for built in sources.glob("build/*/**/*.o"):
        copy = "clone" / built.relative_to(sources)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(built, copy)
    make("clone", "install", "deb")
    [package] = [shutil.move(path, ".") for path in Path("clone/build").glob("*.deb")]
    for folder in "origin", "clone", "second", sources:
        shutil.rmtree(folder)

    run("dpkg-deb", "--extract", package, public / "root")
    check_package(package, public / "root/usr/bin/ftr")
    build("leaves.c", style="pg", output=public / "hooked")
    build("leaves.c", style=None, output=public / "plain")
    (public / "script.py").write_text("def greet(): pass\nfor _ in range(3): greet()\n")
    for name in "hooked", "plain", "script.py":
        (public / name).chmod(0o755)
    check_main_job(public / PREFIX, public)
    check_main_job(public / "root/usr", public)
