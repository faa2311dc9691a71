"""Compiles a sample's source once for all workers, runs and builds that share a cache.

An object is used again while the compiler, its options, and the bytes of every file that it read
are the same. The stage's path is left out of that, since it differs from one build to the next.
"""

import fcntl
import functools
import hashlib
import json
import os
import re
from pathlib import Path

from .commands import run
from .places import BUILD, STAGE

# Duktape takes half a minute of CPU time, and shares its core with other tests.
COMPILE_TIMEOUT_S = 600
CACHE = Path(os.environ.get("VSPERF_TEST_CACHE") or BUILD / "test-cache").resolve()
ANY_STAGE = "<stage>"


@functools.cache
def version_of(compiler):
    return run(compiler, "--version").stdout


def digest_of(name):
    path = Path(name.replace(ANY_STAGE, str(STAGE)))
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


def files_read(rule):
    """The prerequisites in a rule that the compiler wrote for make."""
    words = re.findall(r"(?:\\.|[^\s\\])+", rule)[1:]
    return [re.sub(r"\\(.)", r"\1", word).replace(str(STAGE), ANY_STAGE) for word in words]


def compiled(command, source, cache=CACHE):
    """The path of the object that command, a compiler and its options, makes of source."""
    key = repr((version_of(command[0]), command, str(source))).replace(str(STAGE), ANY_STAGE)
    folder = cache / f"{source.stem}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    product, inputs = folder / "object.o", folder / "inputs.json"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        digests = json.loads(inputs.read_text()) if inputs.exists() else {}
        if not digests or any(digest_of(name) != old for name, old in digests.items()):
            inputs.unlink(missing_ok=True)
            words = [*command, "-MD", "-c", source, "-o", product.name]
            run(*words, cwd=folder, timeout=COMPILE_TIMEOUT_S)
            names = files_read(product.with_suffix(".d").read_text())
            (folder / "inputs.new").write_text(json.dumps({n: digest_of(n) for n in names}))
            (folder / "inputs.new").replace(inputs)
    return product
