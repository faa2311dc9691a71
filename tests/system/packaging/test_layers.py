""".ci/layers.py, on a made-up tree of one column: app/ over lib/ over base/."""

import sys
from pathlib import Path

import pytest
from support.commands import run
from support.places import SOURCE

SCRIPT = SOURCE / ".ci" / "layers.py"
TREE = {
    "docs/design.md": "```text layers\napp/ │ other/\nlib/ │\n───────\nbase/\n```\n",
    "base/base.h": "int base(void);\n",
    "base/base.c": '#include "base.h"\nint base(void) { return 1; }\n',
    "lib/lib.h": "int lib(void);\n",
    "lib/lib.c": '#include "base/base.h"\nint lib(void) { return base(); }\n',
    "app/app.h": "enum { LIMIT = 1 };\n",
    "app/app.c": '#include "lib/lib.h"\nint app(void) { return lib(); }\n',
    "other/other.c": '#include "base/base.h"\nint other(void) { return base(); }\n',
}

pytestmark = [
    pytest.mark.skipif(not SCRIPT.exists(), reason="the tarball has no .ci"),
    pytest.mark.ci_once,
]


def faults(additions, status=1, unbuilt=None):
    for name in {*TREE, *additions}:
        path = Path(name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(TREE.get(name, "") + additions.get(name, ""))
        path.with_name("Makefile.inc").touch()
    for source in sorted(Path().glob("*/*.c")):
        Path("build", source.parent).mkdir(parents=True, exist_ok=True)
        if str(source) != unbuilt:
            run("gcc", "-I.", "-c", source, "-o", "build" / source.with_suffix(".o"))
    return run(sys.executable, SCRIPT, "--top", ".", "build", status=status).stdout.splitlines()


def test_uses_of_lower_folders_pass():
    assert faults({}, status=0) == ["Each of 4 folders uses only those below it."]


@pytest.mark.parametrize(
    "source, header",
    [("lib/lib.c", "app/app.h"), ("base/base.h", "../app/app.h"), ("other/other.c", "app/app.h")],
    ids=["upward", "relative", "sideways"],
)
def test_an_include_of_a_folder_that_is_not_below_fails(source, header):
    found = faults({source: f'#include "{header}"\n'})
    assert found == [f"{source} uses {header}, of app/, which is not below it"]


def test_an_upward_use_of_a_symbol_fails_without_an_include():
    found = faults({"base/base.c": "int app(void);\nint sneak(void) { return app(); }\n"})
    assert found == ["base/base.c uses app, of app/, which is not below it"]


def test_nothing_escapes_by_being_left_out_of_the_picture_or_the_builds():
    found = faults({"new/new.c": "int fresh;\n"}, unbuilt="lib/lib.c")
    assert found == ["new/ is not in the picture", "lib/lib.c is in none of the builds"]
