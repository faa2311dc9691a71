"""bootstrap.sh, with stand-ins for apt and dnf on its path that only note what they are asked."""

import re
import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.places import SOURCE

pytestmark = pytest.mark.ci_once

# $HAVE is what is installed, and $LACKS what the system does not offer. Each is a pattern.
STAND_INS = {
    "apt": {
        "dpkg-query": """for last; do :; done
            echo "$last" | grep -Eqx "dpkg|$HAVE" && echo install ok installed""",
        "apt-get": """[ "$1" = install ] || exit 0
            ! printf '%s\\n' "$@" | grep -Eqx "$LACKS" || exit 100
            [ "$2" = --simulate ] || printf '%s\\n' "$@" | grep -v '^-' >asked""",
    },
    "dnf": {
        "dpkg-query": "exit 1",
        "apt-get": "exit 1",
        "rpm": 'for last; do :; done; echo "$last" | grep -Eqx "$HAVE"',
        "dnf": """for last; do :; done
            case $* in
            *repoquery*) echo "$last" | grep -Evx "$LACKS" || : ;;
            *" install "*) ! printf '%s\\n' "$@" | grep -Eqx "$LACKS" &&
                printf '%s\\n' "$@" | grep -v '^-' >asked ;;
            esac""",
    },
    "neither": {},
}
both_managers = pytest.mark.parametrize("manager", ["apt", "dnf"])


def bootstrap(manager, *words, have="none", lacks="none", cpu="x86_64", user=0, status=0):
    """The packages that were installed, and all that was said."""
    shutil.copy(SOURCE / "bootstrap.sh", ".")
    Path("bin").mkdir()
    for tool in ("cat", "dirname", "env", "grep", "mkdir", "rm", "tr"):
        Path("bin", tool).symlink_to(shutil.which(tool))
    programs = {"uname": f"echo {cpu}", "id": f"echo {user}", **STAND_INS[manager]}
    for name, text in {**programs, "npm": ":", "sha256sum": "cat", "tar": ":"}.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{text}\n")
        Path("bin", name).chmod(0o755)
    environment = {"PATH": str(Path("bin").resolve()), "HAVE": have, "LACKS": lacks}
    done = run("/bin/sh", "bootstrap.sh", *words, env=environment, status=status)
    asked = Path("asked").read_text().split()[1:] if Path("asked").exists() else []
    return set(asked), done.stdout + done.stderr


@both_managers
def test_each_package_that_configure_names_is_installed(manager):
    rows = re.findall(
        r"VSPERF_LACKS\(\[[^]]*], \[([^]]*)], \[([^]]*)]", (SOURCE / "configure.ac").read_text()
    )
    named = {name for row in rows for name in row[manager == "dnf"].split() if "musl" not in name}
    installed, _ = bootstrap(manager, "build-deps")
    assert len(named) >= 10 and named <= installed
    assert not any(name.endswith("-dev" if manager == "dnf" else "-devel") for name in installed)


@both_managers
def test_only_what_is_missing_is_installed(manager):
    installed, _ = bootstrap(manager, "build-deps", "extra", "tmux", have="[^me].*|elf.*")
    assert installed == {"make", "extra"}


@both_managers
def test_a_user_who_lacks_nothing_needs_no_rights(manager):
    assert bootstrap(manager, "build-deps", have=".*", user=1000) == (set(), "")


@pytest.mark.parametrize(("manager", "command"), [("apt", "apt-get"), ("dnf", "dnf")])
def test_a_user_without_sudo_is_told_the_command(manager, command):
    installed, said = bootstrap(manager, "build-deps", have="[^m].*", user=1000, status=2)
    assert not installed and said.endswith(f"as root, run: {command} install make\n")


@both_managers
def test_arm_needs_no_zydis(manager):
    installed, _ = bootstrap(manager, "build-deps", cpu="aarch64")
    assert "gcc" in installed and not any("zydis" in name for name in installed)


@both_managers
def test_a_package_that_the_system_lacks_is_named_and_the_rest_installed(manager):
    installed, said = bootstrap(manager, "build-deps", lacks=".*isa.*")
    assert "gcc" in installed and re.search("has no (libisal-dev|isa-l-devel)\n", said)


@pytest.mark.parametrize(("manager", "status"), [("apt", 100), ("dnf", 1)])
def test_a_package_that_the_user_names_must_exist(manager, status):
    bootstrap(manager, "build-deps", "misspelt", have="[^m].*", lacks="misspelt", status=status)


@pytest.mark.parametrize(
    ("have", "lacks", "expected"),
    [("", "none", {"libunwind-14"}), ("", ".*-14", {"libunwind-19"}), ("|.*-18", "none", set())],
)
def test_one_release_of_llvms_unwinder_is_enough(have, lacks, expected):
    installed, _ = bootstrap("apt", "deps", have=f".*[^0-9]|.*[^-][^1][0-9]{have}", lacks=lacks)
    assert installed == expected


def test_another_system_is_told_the_names():
    installed, said = bootstrap("neither", "build-deps")
    assert not installed and "libdw-dev:elfutils-devel" in said
