"""`cmake --install`, the Debian package, and processors older than the build's."""

import platform
import re
import subprocess

import pytest

from support.runner import BINARY, REPOSITORY, TIMEOUT_SECS

BUILD = BINARY.parent
EXAMPLE = "configs/supply-chain/pipeline.yaml"

pytestmark = pytest.mark.skipif(
    not (BUILD / "CPackConfig.cmake").exists(), reason="this build is not one that installs"
)


def output(*command, **options):
    return subprocess.check_output(command, text=True, timeout=TIMEOUT_SECS, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """Made under a strict umask, which must not show in it."""
    folder = tmp_path_factory.mktemp("package")
    quickly = "CPACK_DEBIAN_COMPRESSION_TYPE=gzip"
    output(
        "cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, "-D", quickly, umask=0o77
    )
    [path] = folder.glob("*.deb")
    return path


def test_the_installed_example_runs_outside_the_checkout(frun, prefix):
    example = prefix / "share/feldera-run" / EXAMPLE
    printed = output(prefix / "bin/feldera-run", example, "--once", cwd=frun.folder)
    assert "Flux Capacitor" in printed
    assert printed == frun.run(REPOSITORY / EXAMPLE, "--once").stdout


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("man/man1/feldera-run.1", "manual"),
        ("bash-completion/completions/feldera-run", "completion bash"),
        ("zsh/site-functions/_feldera-run", "completion zsh"),
        ("fish/vendor_completions.d/feldera-run.fish", "completion fish"),
    ],
)
def test_what_is_installed_is_what_the_binary_prints(frun, prefix, path, command):
    assert (prefix / "share" / path).read_text() == frun.command(*command.split()).stdout


def test_the_links_of_the_installed_readme_lead_somewhere(prefix):
    readme = prefix / "share/doc/feldera-run/README.md"
    links = re.findall(r"\]\(((?:docs|configs)/[^)#]*)", readme.read_text())
    assert links
    assert [link for link in links if not (readme.parent / link).exists()] == []


def test_the_package_depends_on_what_is_linked_and_what_is_read(package):
    depends = output("dpkg-deb", "--field", package, "Depends")
    names = {item.split()[0] for item in depends.split(",")}
    assert names >= {"ca-certificates", "tzdata"}
    libraries = re.findall(r"NEEDED +(lib\S+)", output("objdump", "--private-headers", BINARY))
    owners = output("dpkg-query", "--search", *(f"*-linux-gnu/{name}" for name in libraries))
    assert names >= {line.split(":")[0] for line in owners.splitlines()}


def test_the_package_puts_files_where_debian_looks_and_all_may_read_them(package):
    entries = [line.split() for line in output("dpkg-deb", "--contents", package).splitlines()]
    assert {entry[5].removeprefix("./usr/") for entry in entries} >= {
        "bin/feldera-run",
        "include/feldera_run.h",
        "share/bash-completion/completions/feldera-run",
        "share/doc/feldera-run/changelog.gz",
        "share/doc/feldera-run/copyright",
        "share/doc/feldera-run/docs/install.md",
        f"share/feldera-run/{EXAMPLE}",
        "share/fish/vendor_completions.d/feldera-run.fish",
        "share/man/man1/feldera-run.1.gz",
        "share/zsh/vendor-completions/_feldera-run",
    }
    modes = {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"}
    assert [entry for entry in entries if entry[0] not in modes or entry[1] != "root/root"] == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 builds choose a level")
@pytest.mark.parametrize("processor", ["qemu64", "IvyBridge", "Haswell,-bmi2", "Haswell"])
def test_an_older_processor_runs_the_example_or_is_told_why_not(frun, processor):
    command = ["qemu-x86_64", "-cpu", processor, BINARY, REPOSITORY / EXAMPLE, "--once"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECS)
    if processor != "Haswell" and "AVX2" in frun.command("--version").stdout:
        assert (result.returncode, result.stdout) == (1, "")
        assert "needs a processor with AVX2" in result.stderr
    else:
        assert result.returncode == 0, result.stderr
        assert "Flux Capacitor" in result.stdout
