"""Drives fixtures/programs/puppets.c."""

import os

from .commands import spawn
from .reports import Trace
from .samples import build

GLOBAL, PROCESS, THREAD, RESERVED = 1, 2, 3, 4
CURRENT = 0xFFFFFFFF


class Puppet:
    """One thread. Calling it makes the thread call the API, and returns the status."""

    def __init__(self, stage, fd):
        self.stage, self.file = stage, os.fdopen(fd, "w")

    def tell(self, operation, first=0, second=0, text=None):
        if isinstance(text, str):
            text = text.encode("utf-32-le" if operation.isupper() else "utf-8", "surrogatepass")
        self.file.write(f"{operation} {first} {second} {'-' if text is None else text.hex()}0\n")
        self.file.flush()

    def __call__(self, *arguments, **named):
        self.tell(*arguments, **named)
        return int(self.stage.process.stdout.readline())


class Stage:
    """shape gives the number of threads of each process."""

    def __init__(self, shape=(1,), options=(), recorded=True, compiler="gcc -O2", **more):
        pipes = [[os.pipe() for _ in range(threads)] for threads in shape]
        words = " / ".join(" ".join(str(read) for read, _ in group) for group in pipes).split()
        ends = [read for group in pipes for read, _ in group]
        wrapper = ["vsperf", "/output:out.vsp", *options] if recorded else []
        program = build("puppets.c", compiler)
        self.process = spawn(*wrapper, program, *words, pass_fds=ends, **more)
        for end in ends:
            os.close(end)
            self.expect_ready()
        self.puppets = [Puppet(self, write) for group in pipes for _, write in group]

    def expect_ready(self):
        assert self.process.stdout.readline() == "ready\n"

    def end(self):
        for puppet in self.puppets:
            puppet.file.close()
        errors = self.process.communicate()[1]
        assert self.process.returncode == 0, errors

    def trace(self):
        self.end()
        return Trace()
