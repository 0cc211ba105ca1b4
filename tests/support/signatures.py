"""Writes C programs whose functions have seeded random signatures."""

import os
import random
from pathlib import Path

from support.values import VALUES

SEED = int(os.environ.get("FTR_SEED", 1))
FUNCTIONS = 60
INTEGERS = ["signed char", "short", "int", "unsigned", "long"]
FLOATS = ["float", "double", "double", "long double"]


class Program:
    """A type is a scalar's name, or a struct's name and its (type, name, count, bits) fields."""

    scalars = INTEGERS * 2 + FLOATS * 2
    max_parameters = 12

    def __init__(self, seed, private):
        self.random = random.Random(seed)
        self.lines = [f'#include "{VALUES}/traced.h"']
        self.structs, self.callers, self.truths = [], [], []
        for number in range(25):
            self.add_struct(f"struct s{number}")
        for number in range(FUNCTIONS):
            self.add_function(f"t_{number}", private)
        calls = "".join(f"call_t_{number}();" for number in range(FUNCTIONS))
        Path("random.c").write_text("\n".join([*self.lines, f"int main(void) {{ {calls} }}"]))

    def type(self, structs):
        if structs and self.random.random() < 0.3:
            return self.random.choice(structs)
        return self.random.choice(self.scalars)

    def add_struct(self, name):
        fields = []
        for index in range(self.random.choice([1, 2, 2, 3])):
            kind = self.type(self.structs[:4] if len(self.structs) > 4 else [])
            count = self.random.choice([0, 0, 0, 2]) if isinstance(kind, str) else 0
            has_bits = kind in INTEGERS[1:] and not count and self.random.random() < 0.2
            fields.append((kind, f"f{index}", count, self.random.randint(8, 15) * has_bits))
        members = "".join(f"{spelling(kind)} {field}{f'[{count}]' * bool(count)}"
                          f"{f':{bits}' * bool(bits)};" for kind, field, count, bits in fields)
        self.lines.append(f"{name} {{ {members} }};")
        self.structs.append((name, fields))

    def value(self, kind, hidden):
        """As C writes it, and as ftr shows it."""
        if isinstance(kind, str):
            text = str(self.random.randint(1, 127)) + ".5" * (kind in FLOATS)
            return f"HIDE(({kind}){text})" if hidden else text, text
        written, shown = [], []
        for inner, field, count, _ in kind[1]:
            items = zip(*(self.value(inner, hidden) for _ in range(count or 1)))
            code, text = (f"{{{', '.join(item)}}}" if count else item[0] for item in items)
            written.append(code)
            shown.append(f"{field} = {text}")
        return f"({kind[0]}){{{', '.join(written)}}}", f"{{{', '.join(shown)}}}"

    def use(self, name, kind, private):
        if private and self.random.random() < 0.25:
            return ""
        if private and self.random.random() < 0.15:
            return f'__asm__ volatile("" : : "r"(&{name}) : "memory");'
        if isinstance(kind, str):
            return f"USE(+{name});"
        return "".join(self.use(f"{name}.{field}{f'[{index}]' * bool(count)}", inner,
                                private and not bits)
                       for inner, field, count, bits in kind[1] for index in range(count or 1))

    def add_function(self, name, private):
        kinds = [self.type(self.structs)
                 for _ in range(self.random.randint(1, self.max_parameters))]
        values = [self.value(kind, not private or self.random.random() < 0.8) for kind in kinds]
        result = self.type(self.structs)
        code, shown = self.value(result, not private or self.random.random() < 0.8)
        linkage = self.random.choice(["static", "static", ""]) + " __attribute__((noinline))"
        parameters = ", ".join(f"{spelling(kind)} p{i}" for i, kind in enumerate(kinds))
        uses = "".join(self.use(f"p{i}", kind, private) for i, kind in enumerate(kinds))
        self.lines += [
            f"{linkage if private else 'TRACED'} {spelling(result)} {name}({parameters})",
            f"{{ {uses} USE(0); return {code}; }}",
            f"TRACED void call_{name}(void) {{",
            f"{spelling(result)} r = {name}({', '.join(code for code, _ in values)});",
            f"{self.use('r', result, private)} USE(0); }}"]
        self.truths.append(f"{name}({', '.join(text for _, text in values)}) = {shown}")


def spelling(kind):
    return kind if isinstance(kind, str) else kind[0]
