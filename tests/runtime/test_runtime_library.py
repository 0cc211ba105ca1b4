"""Where the runtime is found, and what it exports and imports."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.building import build
from support.paths import BUILD
from support.recording import record
from support.running import Ftr, untraced


@pytest.mark.parametrize("folder", ["my tools", "a:b", "$LIB"])
def test_ftr_in_an_awkward_folder(ftr, folder):
    os.mkdir(folder)
    shutil.copy(BUILD / "libmcount.so", folder)
    moved = Ftr(Path(shutil.copy(ftr.path, folder)).resolve())
    record(moved, build("starter.c"), "system", build("leaves.c"))
    assert moved.calls()["leaf"] == 5


def test_missing_runtime_is_named(ftr):
    message = Ftr(Path(shutil.copy(ftr.path, ".")).resolve())("record", "true", status=125).stderr
    assert re.fullmatch(r"ftr: cannot find libmcount\.so in .*\n", message)


def runtime_symbols(which):
    lines = untraced("nm", "-D", which, BUILD / "libmcount.so").splitlines()
    # The compiler's start-up files add these.
    return {line.split()[-1].split("@")[0] for line in lines} - {
        "_ITM_deregisterTMCloneTable", "_ITM_registerTMCloneTable", "__cxa_finalize"}


def test_runtime_exports():
    assert runtime_symbols("--defined-only") == set("""
        __cyg_profile_func_enter __cyg_profile_func_exit __fentry__ _mcount mcount
        __gmon_start__ __monstartup _mcleanup moncontrol monstartup
        ftr_synthetic_active ftr_synthetic_site ftr_synthetic_enter ftr_synthetic_leave
        ftr_synthetic_warn ftr_synthetic_clock ftr_synthetic_add_overhead ftr_synthetic_add_cost
        ftr_synthetic_mute ftr_synthetic_watch_loads ftr_synthetic_find ftr_request __argz_count
        ftr_synthetic_options ftr_synthetic_call_site ftr_synthetic_actions ftr_synthetic_record
        ftr_synthetic_name_thread ftr_synthetic_watch_end ftr_attach ftr_attachment
        ftr_finish_transfer
        wait wait4 waitid waitpid
        execl execle execlp execv execve execveat execvp execvpe fexecve
        popen posix_spawn posix_spawnp pidfd_spawn pidfd_spawnp FTR GLIBC_2.39 system
        vfork _Fork _exit _Exit dlclose dlmopen dlopen dlsym dlvsym backtrace prctl
        pthread_setname_np clone syscall wordexp mlockall getrlimit getrlimit64 setrlimit
        setrlimit64 prlimit prlimit64""".split())


def test_runtime_imports():
    assert runtime_symbols("--undefined-only") - {"__environ"} == set("""
        environ __errno_location __libc_stack_end __register_atfork _dl_find_object
        getauxval pthread_getcpuclockid pthread_key_create pthread_setspecific
        __libc_single_threaded _r_debug dl_iterate_phdr dladdr gnu_get_libc_version pidfd_getpid
        _ULx86_64_step _Unwind_RaiseException __sanitizer_set_report_path""".split())
    needed = re.findall(r"NEEDED.*\[(.*)\]", untraced("readelf", "-d", BUILD / "libmcount.so"))
    assert set(needed) - {"ld-linux-x86-64.so.2"} == {"libc.so.6"}
