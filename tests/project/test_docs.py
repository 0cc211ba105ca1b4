"""The Markdown files: their links lead somewhere, and they agree with --help."""

import functools
import re
import shlex
import subprocess

import pytest

from support.paths import BUILD, ROOT

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, *sorted(ROOT.glob("examples/*/README.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))

# In these, the words from the program on are its own.
RUN_A_PROGRAM = {"record", "live"}


def help_text(*command):
    return subprocess.check_output([BUILD / "ftr", *command, "--help"], text=True)


@functools.cache
def commands():
    """For each command, whether each spelling of each option needs a value."""
    names = re.findall(r"^  (\w+) +[A-Z]", help_text(), re.M)
    option = re.compile(r"^  (?:(-\w), |    )(--[\w-]+)( [^ \[])?", re.M)
    return {name: {spelling: bool(value) for *spellings, value in option.findall(help_text(name))
                   for spelling in spellings if spelling} for name in names}


def without_fences(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", without_fences(page), re.M)}


def links(page):
    for target in re.findall(r"\]\(([^) :]+)\)", without_fences(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def command_lines(page):
    """The words after ftr, in blocks of code and between backquotes."""
    text = page.read_text().replace("\\\n", " ")
    lines = re.findall(r"^(?: {4})?(?:\$ )?(?:mpirun .*)?(?<!\S)ftr (.*)", code_blocks(text), re.M)
    for line in lines + re.findall(r"`ftr ([^`]*)`", text):
        words = shlex.shlex(line, posix=True, punctuation_chars="|&<>;")
        words.whitespace_split = True
        yield list(iter(words.get_token, None))


def code_blocks(text):
    return "\n".join(re.findall(r"^```(?s:.*?)^```|^    .*", text, re.M))


def unknown_options(words):
    command = words.pop(0) if words[0] in commands() else "live"
    known = {**commands()[command], "--version": False}
    while words and words[0][:1] not in "|&<>;":
        word = words.pop(0)
        name = word.partition("=")[0]
        if not re.match(r"--?\w", word):
            if command in RUN_A_PROGRAM:
                break
        elif name not in known:
            yield f"{command} {name}"
        elif known[name] and word == name:
            del words[:1]


@each_page
def test_links_lead_somewhere(page):
    assert [(path, anchor) for path, anchor in links(page)
            if not path.exists() or anchor and anchor not in anchors(path)] == []


def test_the_readme_leads_to_every_page():
    assert set(MANUAL) - {path for path, _ in links(ROOT / "README.md")} == set()


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_a_page_opens_with_a_sentence(page):
    assert re.match(r"# .*\n\n[A-Za-z`][^|]*?[a-z`)]\w*[.:?]\s", page.read_text())


@each_page
def test_command_lines_use_options_that_exist(page):
    assert [option for words in command_lines(page) for option in unknown_options(words)] == []


def test_a_wrong_option_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("    $ ftr record -d x --top 1 ./app\n    ftr record ./app --own\n\n"
                    "```\nftr graph main --gone | sort -n\n```\nOr `ftr --lost ls`.\n")
    assert [option for words in command_lines(page) for option in unknown_options(words)] == [
        "record --top", "graph --gone", "live --lost"]


def test_the_manual_names_every_option():
    manual = "".join(page.read_text() for page in MANUAL if page.name != "uftrace.md")
    options = {name for known in commands().values() for name in known if name.startswith("--")}
    assert len(options) > 50
    assert options - set(re.findall(r"--[\w-]+", manual)) == set()
