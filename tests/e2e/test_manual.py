"""--version, the manual page and the shells' completions."""

import os
import pty
import re
import select
import subprocess
import termios

import pytest

from support.runner import TIMEOUT_SECS

# Bash and zsh complete only on a terminal.
SETUP = {
    "bash": "source ../script; bind 'set show-all-if-ambiguous on'",
    "zsh": "autoload compinit; compinit -u -D; source ../script; unsetopt list_ambiguous",
}
INTERACTIVE = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}


def commands(frun):
    section = frun.command("--help").stdout.split("\nCommands")[1].split("\n\n")[0]
    return re.findall(r"^  (\w+)  ", section, re.MULTILINE)


def flags(frun, command):
    return re.findall(r"^  (?:-h,)?(--[\w-]+)", frun.command(command, "-h").stdout, re.MULTILINE)


def offers(frun, shell, lines):
    """For each line, the words on the screen after a tab."""
    frun.write("script", frun.command("completion", shell).stdout)
    for name in ["my spec.yaml", "exit.yaml", "kept/state"]:
        frun.write(f"folder/{name}", "")
    env = {"PATH": os.environ["PATH"], "HOME": str(frun.folder), "TERM": "dumb", "PS1": "> "}
    options = {"cwd": frun.folder / "folder", "env": env}
    if shell == "fish":
        script = "source ../script; for line in $argv; complete -C $line; echo END; end"
        screen = subprocess.check_output(["fish", "-N", "-c", script, *lines], text=True, **options)
    else:
        screen = type_lines(shell, lines, options)
    return [set(re.findall(r"[\w.-]+", part)) for part in screen.split("END")[-len(lines) - 1 : -1]]


def type_lines(shell, lines, options):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (500, 500))
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = subprocess.Popen(["setsid", "--ctty", *INTERACTIVE[shell]], **streams, **options)
    screen = b""
    try:
        # Control-U clears the line, and the quotes keep what is typed from looking like the answer.
        for count, keys in enumerate([f"{SETUP[shell]}; ", *(f"{line}\t" for line in lines)], 1):
            clear = "\x15" if count > 1 else ""
            os.write(ours, f"{keys}{clear}echo E''ND\n".encode())
            while screen.count(b"END") < count or b"> " not in screen.split(b"END")[-1]:
                assert select.select([ours], [], [], TIMEOUT_SECS)[0], screen
                screen += os.read(ours, 1 << 16)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    return screen.decode()


def test_the_version_names_the_libraries_that_are_loaded(frun):
    lines = frun.command("--version").lines
    assert re.fullmatch(r"feldera-run \d+\.\d+\.\d+", lines[0])
    versions = dict(line.strip().rsplit(" ", 1) for line in lines if line.startswith("  "))
    assert {"librdkafka", "libcurl", "OpenSSL", "libpq", "simdjson", "protobuf"} <= set(versions)
    assert all(re.match(r"\d", version) for version in versions.values())
    assert f"libcurl/{versions['libcurl']} " in subprocess.check_output(["curl", "-V"], text=True)


def test_the_manual_page_renders_with_every_command_and_flag(frun):
    rendered = subprocess.run(
        ["man", "--warnings=w", "--local-file", "-"],
        input=frun.command("manual").stdout,
        env={**os.environ, "MANWIDTH": "80", "LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert rendered.stderr == ""
    assert {"run", "infer", "completion"} <= set(commands(frun))
    for command in commands(frun):
        assert f"\n   {command}\n" in rendered.stdout
        for flag in flags(frun, command):
            assert re.search(rf"^       (-h, )?{flag}\s", rendered.stdout, re.MULTILINE)
    assert "feldera-run [run] [FLAG]... SPEC\n" in rendered.stdout
    assert "feldera-run test [FLAG]... SPEC...\n" in rendered.stdout


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_completes_every_command_and_its_flags(frun, shell):
    names = commands(frun)
    lines = ["feldera-run ", *(f"feldera-run {name} --" for name in names)]
    first, *others = offers(frun, shell, lines)
    assert first >= set(names)
    for name, offered in zip(names, others, strict=True):
        assert {word for word in offered if re.match(r"--\w", word)} == set(flags(frun, name))


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_completes_what_fits_the_place(frun, shell):
    # What is typed, what must be offered, and what must not.
    cases = [
        ("ex", {"explain", "export", "exit.yaml"}, {"check", "kept"}),
        ("exit.yaml --", {"--once", "--final"}, {"--junit"}),
        ("check ", {"exit.yaml", "spec.yaml"}, {"explain"}),
        ("check --workers 2 --once ", {"exit.yaml"}, {"explain"}),
        ("check --listen localhost:80 --workers=2 ", {"exit.yaml"}, {"explain"}),
        ("test a.yaml ", {"exit.yaml"}, {"explain"}),
        ("a.yaml --rejects ", {"exit.yaml"}, {"explain"}),
        ("a.yaml --state-dir ", {"kept"}, {"exit.yaml"}),
        ("a.yaml --workers ", set(), {"exit.yaml", "kept"}),
        ("explain --format ", {"text", "dot", "mermaid"}, {"csv", "exit.yaml"}),
        ("query --format=", {"text", "json", "csv"}, {"dot", "exit.yaml"}),
        ("query ", set(), {"exit.yaml"}),
        ("completion ", {"bash", "zsh", "fish"}, {"exit.yaml"}),
        ("completion zsh ", set(), {"bash", "exit.yaml"}),
    ]
    answers = offers(frun, shell, [f"feldera-run {typed}" for typed, _, _ in cases])
    for (typed, wanted, unwanted), offered in zip(cases, answers, strict=True):
        assert wanted <= offered and not unwanted & offered, (typed, offered)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["completion"], "no shell is given"),
        (["completion", "csh"], "expected bash, zsh or fish"),
        (["manual", "page"], "there are too many words"),
    ],
)
def test_bad_usage_exits_2(frun, arguments, message):
    assert message in frun.command(*arguments, code=2).stderr
