"""The traces under traces/, and the answers that they must give.

Run as `golden.py FTR FOLDER`, it saves the answers of each trace that has none. To read them:
xzcat traces/VERSION/KIND.json.xz
"""

import json
import lzma
import subprocess
import sys
from pathlib import Path

TRACES = sorted(Path(__file__).parents[1].glob("traces/*/*.ftr"))
REPORTS = ["-f all", "--compensate", "--group-by thread", "--group-by process", "--group-by value",
           "--group-by line", "--group-by syscall"]
MOST_DUMPED_CALLS = 500


def answers_path(trace):
    return trace.with_suffix(".json.xz")


def saved_answers(trace):
    """What each command line gave, with `-d NAME` after it in the trace's folder."""
    return json.loads(lzma.decompress(answers_path(trace).read_bytes()))


def differences(saved, given, place=""):
    """Whatever was saved and is now changed or missing. Members may have been added."""
    if place.endswith(".site") and saved and (saved["file"] or "").startswith("sysdeps/"):
        pass  # It is read from the system's libc, if that is the very one that ran.
    elif isinstance(saved, dict) and isinstance(given, dict):
        for key in saved:
            if key in given:
                yield from differences(saved[key], given[key], f"{place}.{key}")
            else:
                yield f"{place}.{key} is missing"
    elif isinstance(saved, list) and isinstance(given, list):
        if len(saved) != len(given):
            yield f"{place} had {len(saved)} items, and has {len(given)}"
        for i, pair in enumerate(zip(saved, given)):
            yield from differences(*pair, f"{place}[{i}]")
    elif place.endswith(".metadata.version"):
        pass  # That of the ftr which reads.
    elif type(saved) is not type(given) or saved != given:
        yield f"{place} was {saved!r}, and is {given!r}"


def present_answers(ftr, trace):
    answers = {}

    def ask(question):
        """Not every report suits every trace; status 1 is the refusal."""
        result = subprocess.run([ftr, *question.split(), "-d", trace.name], cwd=trace.parent,
                                capture_output=True)
        if result.returncode != 1:
            result.check_returncode()
            answers[question] = json.loads(result.stdout)

    for question in "info", "graph", *(f"report {options}" for options in REPORTS):
        ask(f"{question} --format json")
    if rows := answers["report -f all --format json"]["functions"]:
        ask(f"callers {max(rows, key=lambda row: row['calls'] or 0)['name']} --format json")
    if answers["info --format json"]["calls"] <= MOST_DUMPED_CALLS:
        ask("dump --format chrome")
    return answers


def save_missing_answers(ftr, folder):
    for trace in folder.glob("*.ftr"):
        if not answers_path(trace).exists():
            text = json.dumps(present_answers(ftr, trace), indent=1) + "\n"
            answers_path(trace).write_bytes(lzma.compress(text.encode()))


if __name__ == "__main__":
    save_missing_answers(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))


def check_answers(ftr, trace, data, answers):
    Path(trace.name).write_bytes(data)
    for question, saved in answers.items():
        given = json.loads(ftr(*question.split(), "-d", trace.name).stdout)
        assert not list(differences(saved, given, question))
