"""The golden traces under traces/, and the answers that they must give.

KIND.txt holds the JSON that each command gave for KIND.ftr, in a form that suits a diff:

    $ graph --format json       the command
    total_ns: 16184             a member, and its value in JSON
    nodes: | id | name          a list of objects: the names of their members, with tabs for bars
    | 1 | "main"                one of the objects; "-" stands for a member that it lacks

Run as `golden.py FTR FOLDER`, this saves the answers of each trace that has none.
"""

import difflib
import json
import re
import subprocess
import sys
from pathlib import Path

TRACES = sorted(Path(__file__).parents[1].glob("traces/*/*.ftr"))
REPORTS = ["-f all", "--compensate", "--group-by thread", "--group-by process", "--group-by value",
           "--group-by line", "--group-by syscall"]
MAX_DUMPED_CALLS = 500
ABSENT = "-"


def member_lines(name, value):
    if not (isinstance(value, list) and value and all(isinstance(row, dict) for row in value)):
        return [f"{name}: {json.dumps(value)}"]
    columns = list({column: None for row in value for column in row})
    rows = ([json.dumps(row[column]) if column in row else ABSENT for column in columns]
            for row in value)
    return ["\t".join([f"{name}:", *columns]), *("\t".join(["", *row]) for row in rows)]


def to_text(answers):
    return "\n".join("".join([f"$ {command}\n", *(f"{line}\n" for member in answer.items()
                                                  for line in member_lines(*member))])
                     for command, answer in answers.items())


def from_text(text):
    answers = {}
    for line in filter(None, text.splitlines()):
        head, *cells = line.split("\t")
        if line.startswith("$ "):
            answer = answers[line[2:]] = {}
        elif not cells:
            name, value = line.split(": ", 1)
            answer[name] = json.loads(value)
        elif head:
            columns, rows = cells, answer.setdefault(head.removesuffix(":"), [])
        else:
            rows.append({column: json.loads(cell)
                         for column, cell in zip(columns, cells, strict=True) if cell != ABSENT})
    return answers


def answers_path(trace):
    return trace.with_suffix(".txt")


def saved_answers(trace):
    """What each command gave, with `-d NAME` after it in the trace's folder."""
    return from_text(answers_path(trace).read_text())


def comparable(saved, given, place=""):
    """What is given, without the members that were added after the answer was saved."""
    # The version is that of the ftr which reads. A site in libc is read from the system's libc, if
    # that is the very one that ran. Caveats are sentences for people.
    if place.endswith((".metadata.version", ".caveats")) or (
            place.endswith(".site") and saved and (saved["file"] or "").startswith("sysdeps/")):
        return saved
    if isinstance(saved, dict) and isinstance(given, dict):
        return {key: comparable(saved[key], given[key], f"{place}.{key}")
                for key in saved if key in given}
    if isinstance(saved, list) and isinstance(given, list) and saved:
        return [comparable(saved[min(index, len(saved) - 1)], item, place)
                for index, item in enumerate(given)]
    return given


def unified_diff(saved, given, name):
    """It is empty if the answers agree. Each hunk names its command and its table's columns."""
    old, new = to_text(saved).splitlines(), to_text(comparable(saved, given)).splitlines()
    lines = []
    for line in difflib.unified_diff(old, new, name, "now", n=0, lineterm=""):
        if hunk := re.match(r"@@ -(\d+)", line):
            above = [text for text in old[:int(hunk[1])] if not text.startswith("\t")]
            line += next((f" {text}" for text in reversed(above) if text.startswith("$ ")), "")
            line += "".join(f" > {text}" for text in above[-1:] if "\t" in text)
        lines.append(line)
    return "\n".join(lines)


def as_released(command):
    """The words of the command that gives times as they were recorded, unless it compensates."""
    words = command.split()
    return words + ["--no-compensate"] * (words[0] != "info" and "--compensate" not in words)


def check_answers(ftr, trace, data, answers):
    """Gives ftr the data under the trace's name."""
    Path(trace.name).write_bytes(data)
    given = {command: json.loads(ftr(*as_released(command), "-d", trace.name).stdout)
             for command in answers}
    if diff := unified_diff(answers, given, str(answers_path(trace))):
        raise AssertionError(f"the answers have changed:\n{diff}")


def present_answers(ftr, trace):
    answers = {}

    def ask(command):
        """Not every report suits every trace; status 1 is the refusal."""
        result = subprocess.run([ftr, *as_released(command), "-d", trace.name], cwd=trace.parent,
                                capture_output=True)
        if result.returncode != 1:
            result.check_returncode()
            answers[command] = json.loads(result.stdout)

    for command in "info", "graph", *(f"report {options}" for options in REPORTS):
        ask(f"{command} --format json")
    if rows := answers["report -f all --format json"]["functions"]:
        ask(f"callers {max(rows, key=lambda row: row['calls'] or 0)['name']} --format json")
    if answers["info --format json"]["calls"] <= MAX_DUMPED_CALLS:
        ask("dump --format chrome")
    return answers


def save_missing_answers(ftr, folder):
    for trace in folder.glob("*.ftr"):
        if not answers_path(trace).exists():
            answers_path(trace).write_text(to_text(present_answers(ftr, trace)))


if __name__ == "__main__":
    save_missing_answers(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
