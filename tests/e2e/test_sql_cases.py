"""Runs the `tests` of every SQL case and every example."""

import re

import pytest
import yaml

from support.runner import REPOSITORY

CASES = sorted(REPOSITORY.glob("tests/sql/*.yaml"))
# One that needs a library built is in test_native_functions.py.
EXAMPLES = [
    spec
    for spec in sorted(REPOSITORY.glob("configs/**/*.yaml"))
    if not re.search("^libraries:", spec.read_text(), re.MULTILINE)
]
TESTED = CASES + [spec for spec in EXAMPLES if re.search("^tests:", spec.read_text(), re.MULTILINE)]


def name_of(spec):
    return str(spec.relative_to(REPOSITORY))


@pytest.mark.parametrize("flags", ["--workers 1", "--workers 2", "--workers 1 --restarts"])
@pytest.mark.parametrize("spec", TESTED, ids=name_of)
def test_its_tests_pass(frun, spec, flags):
    result = frun.command("test", spec, *flags.split(), code=None)
    assert result.code == 0, result.stdout + result.stderr
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed", result.lines[-1])


@pytest.mark.parametrize("spec", EXAMPLES, ids=name_of)
def test_an_example_has_no_faults(frun, spec):
    declared = yaml.safe_load(spec.read_text()).get("parameters", {})
    given = [f"--set={name}={name}" for name, value in declared.items() if "default" not in value]
    assert "no faults" in frun.command("check", spec, *given).stderr
