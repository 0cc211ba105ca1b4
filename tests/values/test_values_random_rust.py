"""Seeded random Rust signatures, where rustc is the model of its own calling convention."""

import random
import re
from pathlib import Path

import pytest

from support.signatures import SEED
from support.values import assert_nothing_false, every_rustc, trace_rust

FUNCTIONS = 120
NUMBERS = ["u8", "i8", "u16", "u32", "i32", "u64", "i64", "usize"]
PRELUDE = """#![allow(warnings)]
fn hide<T: Copy>(value: T) -> T { unsafe { std::ptr::read_volatile(&value) } }
#[derive(Clone, Copy)] enum Two { A, B }
#[derive(Clone, Copy)] enum Three { A, B, C }
"""


class Program:
    """A type is its spelling, and a function that gives a value as Rust writes it and ftr does."""

    def __init__(self, seed, drops):
        self.random = random.Random(seed)
        self.lines, self.truths = [PRELUDE], []
        for number in range(FUNCTIONS):
            self.add_function(f"t_{number}", drops)
        calls = "".join(f"call{number}();" for number in range(FUNCTIONS))
        Path("random.rs").write_text("\n".join([*self.lines, f"fn main() {{ {calls} }}"]))

    def one_of(self, name, texts, prefix=""):
        def value():
            text = self.random.choice(texts)
            return prefix + text, text
        return name, value

    def scalar(self):
        numbers = [str(number) for number in range(1, 100)]
        return self.random.choice([
            *(self.one_of(name, numbers) for name in NUMBERS),
            *(self.one_of(name, [f"{number}.5" for number in numbers]) for name in ("f32", "f64")),
            self.one_of("bool", ["true", "false"]), self.one_of("char", ["'a'", "'z'"]),
            self.one_of("Two", "AB", "Two::"), self.one_of("Three", "ABC", "Three::"),
            self.one_of("&'static str", ['""', '"text"']),
            self.one_of("&'static u16", numbers, "&"),
        ])

    def compound(self, name, forms):
        """Each form has a template for Rust, one for ftr, and the types that fill them."""
        def value():
            code, text, kinds = self.random.choice(forms)
            values = [kind[1]() for kind in kinds]
            return code % tuple(v[0] for v in values), text % tuple(v[1] for v in values)
        return name, value

    def type(self, depth=2):
        if not depth or self.random.random() < 0.35:
            return self.scalar()
        a, b = self.type(depth - 1), self.type(depth - 1)
        name = f"T{len(self.lines)}"
        self.lines.append(f"#[derive(Clone, Copy)] struct {name}({a[0]});"
                          f"#[derive(Clone, Copy)] enum E{name} {{ N, P({a[0]}), Q({b[0]}) }}")
        unit = self.one_of("()", ["()"])
        return self.compound(*self.random.choice([
            (f"Option<{a[0]}>", [("None", "None", []), ("Some(%s)", "Some(%s)", [a])]),
            *((f"Result<{ok[0]}, {b[0]}>",
               [("Ok(%s)", "Ok(%s)", [ok]), ("Err(%s)", "Err(%s)", [b])]) for ok in (a, unit)),
            (f"({a[0]}, {b[0]})", [("(%s, %s)", "(%s, %s)", [a, b])]),
            (f"[{a[0]}; 2]", [("[%s, %s]", "{%s, %s}", [a, a])]),
            (name, [(f"{name}(%s)", "(%s)", [a])]),
            (f"E{name}", [(f"E{name}::N", "N", []), (f"E{name}::P(%s)", "P(%s)", [a]),
                          (f"E{name}::Q(%s)", "Q(%s)", [b])]),
        ]))

    def add_function(self, name, drops):
        kinds = [self.type() for _ in range(self.random.randint(1, 7))]
        values, result = [kind[1]() for kind in kinds], self.type()
        code, shown = result[1]()

        def hidden(text):
            return text if drops and self.random.random() < 0.2 else f"hide({text})"

        parameters = ", ".join(f"p{i}: {kind[0]}" for i, kind in enumerate(kinds))
        uses = "".join(f"{hidden(f'p{i}')};" for i in range(len(kinds)))
        call = f"{name}({', '.join(hidden(value[0]) for value in values)})"
        self.lines += [
            f"#[inline(never)] fn {name}({parameters}) -> {result[0]}",
            f"{{ hide([{len(self.truths)}u64; 2]); {uses} {hidden(code)} }}",
            f"#[inline(never)] fn call{len(self.truths)}() {{ {hidden(call)}; hide(0); }}"]
        self.truths.append(f"{name}({', '.join(value[1] for value in values)}) = {shown}")


@every_rustc
def test_every_value_is_found_in_a_debug_build(optimised_ftr, rustc):
    truths = Program(SEED, drops=True).truths
    calls, _ = trace_rust(optimised_ftr, rustc, "random.rs", 0)
    assert_nothing_false(calls, truths)
    # A struct of one float might be repr(C), so such a result is known only if the caller reads it.
    assert [call for call, truth in zip(calls, truths) if call != truth
            and call != re.sub(r" = \(+\d+\.5\)+$", " = ?", truth)] == []


@every_rustc
@pytest.mark.parametrize("drops", [False, True])
def test_no_value_is_false_in_an_optimised_one(optimised_ftr, rustc, drops):
    truths = Program(SEED, drops).truths
    assert_nothing_false(trace_rust(optimised_ftr, rustc, "random.rs", 2)[0], truths)
