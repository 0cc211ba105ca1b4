"""What filters and triggers mean, as plain recursion over call trees, and random cases to try."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import PurePath

SWITCHES = "trace_on", "trace_off", "finish"
LETTERS = {"filter": "-F", "notrace": "-N", "hide": "-H", "caller": "-C"}


@dataclass(frozen=True)
class Facts:
    file: str = ""
    module: str = ""
    size: int = 0
    is_library_call: bool = False


@dataclass
class Node:
    name: str
    start: int = 0
    end: int = 0
    callees: list = field(default_factory=list)
    unfinished: bool = False
    was_on: bool = field(default=True, compare=False)  # at its entry, before any clipping


@dataclass
class Rule:
    names: list
    actions: dict  # with their values, or True
    plain: list = field(default_factory=list)  # the names that are not typed as expressions


@dataclass
class Options:
    rules: list = field(default_factory=list)
    depth: float = math.inf
    time: int = 0
    size: int = 0
    locations: list = field(default_factory=list)  # each a path, and whether it has @hide
    no_libcall: bool = False
    starts_off: bool = False
    window: tuple = (-math.inf, math.inf)
    words: list = field(default_factory=list)  # all of that, as a user would type it

    def actions(self, name):
        actions = {}
        for rule in self.rules:
            if "filter" in rule.actions and name in rule.plain:
                actions.pop("notrace", None)
            if name in rule.names:
                actions.update(rule.actions)
        return actions

    def has(self, action):
        return any(action in rule.actions for rule in self.rules)

    def hides(self, facts):
        wanted = [f"/{path}/" in f"{facts.file}/" for path, hide in self.locations if not hide]
        return (0 < facts.size < self.size or self.no_libcall and facts.is_library_call
                or bool(wanted) and not any(wanted)
                or any(f"/{path}/" in f"{facts.file}/" for path, hide in self.locations if hide))


def walk(nodes):
    for node in nodes:
        yield node
        yield from walk(node.callees)


def clip(nodes, first, last, unfinished=False):
    return [replace(node, start=max(node.start, first), end=min(node.end, last),
                    callees=clip(node.callees, first, last, unfinished),
                    unfinished=unfinished if node.end > last else node.unfinished)
            for node in nodes if node.end >= first and node.start <= last]


def apply(options, functions, threads):
    """Takes and gives a list of outermost calls for each thread. Functions are Facts by name."""
    switches = sorted((node.start, action) for nodes in threads for node in walk(nodes)
                      for action in SWITCHES if action in options.actions(node.name))
    finish = min((time for time, action in switches if action == "finish"), default=math.inf)

    def is_on(time):
        earlier = [action for at, action in switches if at <= time and action != "finish"]
        return earlier[-1] == "trace_on" if earlier else not options.starts_off

    def prepare(nodes):
        nodes = clip(nodes, -math.inf, finish, unfinished=True)
        for node in walk(nodes):
            node.was_on = is_on(node.start)
        return clip(nodes, *options.window)

    def visit(node, inside, budget, threshold):
        """What stands in the call's place, and whether anything here keeps its ancestors."""
        actions = options.actions(node.name)
        if "notrace" in actions:
            return [], False
        if "filter" in actions:
            inside, budget = True, options.depth
        if inside:
            budget = actions.get("depth", budget)
        threshold = actions.get("time", threshold)
        hidden = "hide" in actions or options.hides(functions[node.name])
        shown = inside and budget > 0 and not hidden and node.was_on
        results = [visit(callee, inside, budget - shown, threshold) for callee in node.callees]
        callees = [callee for nodes, _ in results for callee in nodes]
        wanted = "caller" in actions and node.was_on if options.has("caller") else shown
        keeps = (any(keeps for _, keeps in results) or shown and "trace" in actions
                 or wanted and node.end - node.start >= threshold)
        return [replace(node, callees=callees)] if shown and keeps else callees, keeps

    return [[kept for node in prepare(nodes)
             for kept in visit(node, not options.has("filter"), options.depth, options.time)[0]]
            for nodes in threads]


def spell_time(random, ns):
    return random.choice([str(ns), f"{ns}ns", f"{ns / 1e3:.3f}us", f"{ns / 1e6:.6f} ms",
                          f"{ns / 1e9:.9f}s"])


def spell_rule(random, rule, functions, glob):
    names = rule.names
    patterns = [random.choice([name, f"{name[:-1]}[{name[-1]}]" if glob else f"^{name}$"])
                for name in names]
    if not glob and random.random() < 0.3:
        patterns = [f"^({'|'.join(names)})$"]
    rule.plain = patterns
    modules = []
    if len(names) == 1 and not functions[names[0]].is_library_call and random.random() < 0.2:
        modules = [PurePath(functions[names[0]].module).name]
    first = next(iter(rule.actions))
    if first == "caller" or len(rule.actions) == 1 and first in LETTERS and random.random() < 0.8:
        return [LETTERS[first], ";".join("@".join([text, *modules]) for text in patterns)]
    words = [f"time={spell_time(random, value)}" if action == "time" else
             f"depth={value}" if action == "depth" else action
             for action, value in rule.actions.items()] + modules
    random.shuffle(words)
    return ["-T", ";".join(f"{text}@{','.join(words)}" for text in patterns)]


def random_options(random, functions, targets, times, window=None):
    """Rules match names among the targets. A window is to be drawn from that range of times."""
    options = Options()
    glob = random.random() < 0.15
    groups = [["--match", "glob"]] if glob else []
    kinds = [*LETTERS, "filter", "depth", "time", "trace", "switch", "finish",
             "-D", "-D", "-t", "-t", "-Z", "-L", "-L"]
    values = {"depth": lambda: random.randint(1, 3), "time": lambda: random.choice(times)}
    if any(facts.is_library_call for facts in functions.values()):
        kinds.append("--no-libcall")
    if window:
        kinds += ["-r", "-r"]

    def add_rule(names, *actions):
        options.rules.append(Rule(names, {action: values.get(action, lambda: True)()
                                          for action in actions}))
        groups.append(spell_rule(random, options.rules[-1], functions, glob))

    for kind in random.sample(kinds, random.randint(1, 5)):
        if kind == "-D":
            options.depth = random.randint(1, 4)
            groups.append(["-D", str(options.depth)])
        elif kind == "-t":
            options.time = random.choice(times)
            groups.append(["-t", spell_time(random, options.time)])
        elif kind == "-Z":
            options.size = max(1, random.choice(list(functions.values())).size
                               + random.randint(0, 1))
            groups.append(["-Z", str(options.size)])
        elif kind == "-L":
            parts = random.choice([facts.file for facts in functions.values()
                                   if facts.file]).split("/")
            path = "/".join(random.choice([parts[-1:], parts[-2:], parts[-2:-1]]))
            options.locations.append((path, random.random() < 0.4))
            groups.append(["-L", path + "@hide" * options.locations[-1][1]])
        elif kind == "--no-libcall":
            options.no_libcall = True
            groups.append([kind])
        elif kind == "-r":
            options.window = tuple(sorted(random.sample(window, 2)))
            ends = [random.choice([f"{end - window[0]}ns", f"5.{end:09}"])
                    for end in options.window]
            left_out = random.randrange(5)
            if left_out < 2:
                ends[left_out] = ""
                options.window = ((-math.inf, options.window[1]) if left_out == 0 else
                                  (options.window[0], math.inf))
            groups.append(["-r", "~".join(ends)])
        elif kind == "switch":
            on, off = random.sample(targets, 2)
            add_rule([on], "trace_on")
            add_rule([off], "trace_off")
            options.starts_off = random.random() < 0.5
            groups.append(["--trace", "off" if options.starts_off else "on"])
        else:
            more = random.sample(["filter", "hide", "depth", "time", "trace"],
                                 kind != "caller" and random.random() < 0.25)
            add_rule(random.sample(targets, random.choice([1, 1, 2, 3])), kind, *more)
    options.words = [word for group in groups for word in group]
    return options


def parse_replay(text):
    """From "replay -f tid,time --no-merge": each thread's outermost calls, by tid."""
    stacks = {}
    for tid, time, line in re.findall(r"^ \[ *(\d+)\] +([\d.]+) \| +(.*)", text, re.M):
        stack, time = stacks.setdefault(int(tid), [Node("")]), int(time.replace(".", ""))
        if line.endswith("{"):
            stack.append(Node(line.removesuffix("() {"), time))
            stack[-2].callees.append(stack[-1])
        elif line.startswith("}"):
            node = stack.pop()
            node.end, node.unfinished = time, "unfinished" in line
    assert all(len(stack) == 1 for stack in stacks.values()), text
    return {tid: stack[0].callees for tid, stack in stacks.items()}


def outline(nodes, times=False):
    """As in "main(parse(read) run!)", where ! marks an unfinished call."""
    return " ".join(node.name + "!" * node.unfinished + f"[{node.start}-{node.end}]" * times
                    + f"({outline(node.callees, times)})" * bool(node.callees) for node in nodes)


def replayed(ftr, *options):
    result = ftr("replay", "-f", "tid,time", "--no-merge", *options)
    return parse_replay(result.stdout)


def outlines(ftr, *options):
    """One for each thread that has calls, in the order of their first."""
    return [outline(nodes) for nodes in replayed(ftr, *options).values() if nodes]
