"""Follows the README and the tutorial, and checks the links of all pages."""

import os
import re
from pathlib import Path

import pytest

from support.runner import REPOSITORY
from support.shell import Shell

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), REPOSITORY / "configs/README.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A block that starts with a file's name, as a comment, is that file.
FILE_NAME = re.compile(r"(?:#|--) (\S+\.\w+)\n")
# They install and build, as CI has done to get here.
SCRIPT = re.compile(r"^(scripts/\S+).*\n", re.MULTILINE)


def name_of(page: Path) -> str:
    return str(page.relative_to(REPOSITORY))


def run_transcript(shell: Shell, text: str) -> None:
    for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, *transcript = entry.splitlines()
        shell.run(command, transcript, fails=any(": error: " in line for line in transcript))
    assert shell.read() == []


def run_commands(shell: Shell, text: str) -> None:
    for script in SCRIPT.findall(text):
        assert os.access(REPOSITORY / script, os.X_OK), script
    shell.run(SCRIPT.sub(":\n", text))
    shell.read()


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_its_commands_print_what_it_shows(tmp_path: Path, page: str) -> None:
    blocks = BLOCK.findall((REPOSITORY / page).read_text())
    assert any(language == "console" for language, _ in blocks)
    with Shell(tmp_path) as shell:
        for language, text in blocks:
            if language == "console":
                run_transcript(shell, text)
            elif language in ("sh", "bash"):
                run_commands(shell, text)
            elif name := FILE_NAME.match(text):
                (tmp_path / name[1]).write_text(text)


def prose_of(page: Path) -> str:
    return BLOCK.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted(PAGES), ids=name_of)
def test_its_links_lead_somewhere(page: Path) -> None:
    text = re.sub(r"`[^`]*`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
