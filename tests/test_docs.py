"""The examples in the README and the manual run as written.

Python blocks run in order, sharing their names within a page, and so do the `csviz` lines of shell blocks. A block
after the line `<!-- not run: REASON -->` is only checked for its syntax and its flags.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

import csviz
from csviz.cli.entry import COMMANDS, parser_for
from tests.cli.calling import succeeds

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: [^\n]+ -->\s*)?^( *)```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\$ )?(?:(?:python3? -m )?uv run |python3? -m )?csviz(?: +(.*))?$", re.MULTILINE)


def commands_in(block):
    """The words after `csviz`, up to any pipe or redirection."""
    for rest in COMMAND.findall(block.replace("\\\n", " ")):
        words = shlex.split(rest, comments=True)
        yield words[: next((at for at, word in enumerate(words) if word in ("|", ">", "&&")), None)]


def test_commands_are_found_however_they_are_written():
    block = "$ csviz train 'a b' \\\n  --json > out\nuv run csviz  # opens\ncsviz: a note\npip install csviz\n"
    assert list(commands_in(block)) == [["train", "a b", "--json"], []]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for not_run, indent, language, indented in BLOCK.findall(text):
        block = re.sub(f"^{indent}", "", indented, flags=re.MULTILINE)
        if language == "python":
            code = compile(block, page.name, "exec")
            if not not_run:
                exec(code, names)
        for words in commands_in(block) if language in ("sh", "bash", "console") else ():
            if "--help" in words or "--version" in words or (words and words[0] in COMMANDS and not not_run):
                succeeds(*words)
            elif words and words[0] in COMMANDS:
                parser_for(words[0]).parse_args(words[1:])
            elif words:  # it would open the window
                assert len(words) == 1 and (not_run or Path(words[0]).exists() or words[0].isupper()), words
    links = re.findall(r"\]\((?!\w+:)([^)#\s]+)", BLOCK.sub("", text))
    assert not [link for link in links if not (page.parent / link).exists()]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_manual(command):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    flags = set(re.findall(r"^  (--[a-z-]+)", parser_for(command).format_help(), re.MULTILINE))
    assert flags and not flags - set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.parametrize("name", csviz.__all__)
def test_a_public_name_lists_its_parameters_and_has_an_example_that_holds(name, tmp_path, monkeypatch, qapp):
    monkeypatch.setenv("CSVIZ_HOME", str(tmp_path))
    shutil.copytree(PROJECT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    text, public = getattr(csviz, name).__doc__, {other: getattr(csviz, other) for other in csviz.__all__}
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, public, name, None, 0))
    assert "Parameters" in text and tried and not failed
