"""Builds programs of which only some files have hooks, for ftr check."""

from pathlib import Path

from support.building import build

HOOKS = {"cyg": "cyg", "pg": "mcount", "fentry": "fentry"}
MAIN = "int main(void) { return 0; }\n"


def functions(prefix, count, attribute=""):
    return "".join(f"{attribute} int {prefix}{i}(int n) {{ return n * {i + 2}; }}\n"
                   for i in range(count))


def compile_text(name, text, style="cyg", flags=(), **options):
    Path(name).write_text(text)
    return Path(build(Path(name), style=style, flags=["-c", *flags], output=f"{name}.o", **options))


def link(*objects, **options):
    return build(*objects, style=None, output="app", **options)


def counts(module):
    return module["instrumented"], module["functions"]
