"""Finds the two C# compilers, and runs each once for all workers and builds that share a cache.

What they return is shared, so a test that changes an assembly or its symbols copies its folder.
"""

import fcntl
import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

from .commands import run
from .objects import CACHE, COMPILE_TIMEOUT_S, version_of
from .places import BUILD

RUNTIMES = Path(os.environ.get("VSPERF_TEST_RUNTIMES") or BUILD / "runtimes")
DOTNET = RUNTIMES / "dotnet/lib/dotnet/dotnet"
needs_dotnet = pytest.mark.skipif(
    not DOTNET.exists(), reason=f"there is no .NET SDK in {RUNTIMES} (VSPERF_TEST_RUNTIMES)"
)
needs_mcs = pytest.mark.skipif(not shutil.which("mcs"), reason="there is no mcs on the path")


def newest(pattern):
    return max(DOTNET.parent.glob(pattern), key=lambda path: (len(str(path)), path))


def digest_of_inputs(word):
    """Of the file that a source or a flag such as -r:library.dll names, if any."""
    path = Path(word.partition(":")[2] if word.startswith("-") else word)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def built(compiler, version, sources, flags, name, ending, runtime_config=None):
    sources = [sources] if isinstance(sources, (str, Path)) else sources
    sources = [Path(source).resolve() for source in sources]
    words = [str(word) for word in (*flags, *sources)]
    name = name or sources[0].stem
    file_name = name if name.endswith((".dll", ".exe")) else name + ending
    key = repr((version, file_name, [(word, digest_of_inputs(word)) for word in words]))
    folder = CACHE / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    product, done = folder / file_name, folder / "done"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            quiet = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1"}
            run(*compiler, f"-out:{product}", *words, env=quiet, timeout=COMPILE_TIMEOUT_S)
            if runtime_config:
                product.with_suffix(".runtimeconfig.json").write_text(json.dumps(runtime_config))
            done.touch()
    return product


def csc(sources, *flags, name=None):
    """The path of NAME.dll, which DOTNET can run. The name is by default the first source's."""
    compiler = newest("sdk/*/Roslyn/bincore/csc.dll")
    libraries = newest("packs/Microsoft.NETCore.App.Ref/*/ref/*")
    references = [f"-r:{library}" for library in sorted(libraries.glob("*.dll"))]
    command = [DOTNET, compiler, "-nologo", "-noconfig", "-nostdlib", *references]
    framework = {"name": "Microsoft.NETCore.App", "version": libraries.name[len("net") :] + ".0"}
    config = {"runtimeOptions": {"framework": framework, "rollForward": "Major"}}
    version = [str(path.relative_to(DOTNET.parent)) for path in (compiler, libraries)]
    return built(command, version, sources, flags, name, ".dll", config)


def mcs(sources, *flags, name=None):
    """The path of NAME.exe, or of NAME.dll for a library."""
    ending = ".dll" if {"-target:library", "-t:library"} & set(flags) else ".exe"
    return built(["mcs"], version_of("mcs"), sources, flags, name, ending)
