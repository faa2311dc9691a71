"""Records a program while the C library does its worst to the vector registers."""

import re
from pathlib import Path

from .commands import run
from .cpus import for_cpu
from .places import LIBDIR
from .recordings import record

# On aarch64, half of each of v8 to v15 must be kept. Writing a register clears its SVE part too.
CLEAR_VECTORS = for_cpu(
    x86_64="vzeroall;",
    aarch64="".join(f"fmov d{n}, {f'd{n}' if 8 <= n < 16 else 'xzr'};" for n in range(32)),
)


def spoiler(instructions):
    """A library that runs these instructions in each function that the runtime imports."""
    imports = run("nm", "--dynamic", "--undefined-only", LIBDIR / "libvsperf.so").stdout
    names = re.findall(r" U (pthread_\w+|getauxval|dl_\w+|__errno_location)", imports)
    assert "pthread_mutex_lock" in names
    text = "#include <dlfcn.h>\n" + "".join(
        f"long {name}(long a, long b) {{ static long (*real)(long, long);"
        f' if (!real) real = dlsym(RTLD_NEXT, "{name}");'
        f' a = real(a, b); __asm__ volatile("{instructions}"); return a; }}\n'
        for name in names
    )
    words = ["-D_GNU_SOURCE", "-w", "-shared", "-fPIC", "-o", "libspoiler.so"]
    run("gcc", *words, "-xc", "-", input=text.encode())
    return Path("libspoiler.so").resolve()


def record_spoiled(*command, options, instructions=CLEAR_VECTORS):
    script = f'LD_PRELOAD="$LD_PRELOAD:{spoiler(instructions)}" exec "$0" "$@"'
    return record("sh", "-c", script, *command, options=[*options, "/exclude:libspoiler!*"])
