"""Programs that define the __cyg hooks themselves."""

from pathlib import Path

import pytest

from support.building import LIBRARY, build
from support.running import untraced

HOOKS = """
    int entries, exits, strangers;
    __attribute__((no_instrument_function))
    void __cyg_profile_func_enter(void *function, void *caller) {
        entries++;
        strangers += (unsigned long)((char *)__builtin_return_address(0) - (char *)function) > 200;
    }
    __attribute__((no_instrument_function))
    void __cyg_profile_func_exit(void *function, void *caller) { exits++; }"""
PROGRAM = """
    #include <stdio.h>
    extern int entries, exits, strangers;
    static inline __attribute__((always_inline)) void inlined(void) {}
    void work(void) { inlined(); }
    int main(void) {
        for (int i = 0; i < 20000; i++) work();
        printf("%d %d %d\\n", entries, exits, strangers);
    }"""


@pytest.mark.parametrize("where", ["library", "program"])
@pytest.mark.parametrize("options", [[], ["--clock", "mono"], ["-P", "."], ["-H", "work"],
                                     ["--trace", "off"]], ids=" ".join)
def test_both_sets_of_hooks_run(ftr, where, options):
    Path("hooks.c").write_text(HOOKS)
    Path("app.c").write_text(PROGRAM)
    hooks = Path("hooks.c") if where == "program" else build(
        Path("hooks.c"), style=None, flags=LIBRARY, output="libhooks.so")
    program = build(Path("app.c"), flags=[hooks])
    result = ftr("record", "--no-libcall", *options, program)
    assert result.stdout == untraced(program) == "40001 40000 0\n"
    if "off" in options:
        assert ftr.calls() == {}
    else:
        assert "warning" not in result.stderr
        shown = {} if "-H" in options else {"work": 20000}
        assert ftr.calls() == {"main": 1, "inlined": 20000, **shown}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_hooks_that_were_inlined(ftr, compiler):
    Path("app.c").write_text("""
        volatile int events;
        #define HOOK __attribute__((no_instrument_function)) void
        HOOK __cyg_profile_func_enter(void *function, void *caller) { events++; }
        HOOK __cyg_profile_func_exit(void *function, void *caller) { events++; }
        __attribute__((noinline)) void work(void) { __asm__ volatile(""); }
        int main(void) { for (int i = 0; i < 3; i++) work(); return events; }""")
    ftr("record", build(Path("app.c"), compiler=compiler, flags=["-O2"]), status=7)
    assert ftr.calls() == {"main": 1, "work": 3}
