"""Random traces, and the plainest way to work out their numbers: one nanosecond at a time."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field

KINDS = ("Elapsed Inclusive", "Elapsed Exclusive", "Application Inclusive", "Application Exclusive")
FUNCTIONS = 5


@dataclass
class Thread:
    process: int
    events: list  # (time, kind, value)


@dataclass
class RandomTrace:
    names: dict  # of each process, or None
    threads: list
    marks: list  # (time, marker)
    inner_ps: int
    outer_ps: int
    text: str = ""

    def owner(self, thread):
        """A group's name and its first member's pid."""
        name = self.names[thread.process]
        first = min(p for p in self.names if self.names[p] == name) if name else thread.process
        return name or "app", str(100 + first)


def random_events(draw, count):
    time, depth, events = draw.randrange(50), 0, []
    while len(events) < count or depth:
        gap = draw.choice((0, 1, 2, 5, 9, 40))
        time += gap
        kind = draw.choices(("open", "close", "offcpu", "stall"), (5, 5, 1, 1))[0]
        if len(events) >= count or (kind == "close" and depth) or depth > 6:
            events.append((time, draw.choices(("exit", "leave"), (9, 1))[0], ""))
            depth -= 1
        elif kind in ("offcpu", "stall"):
            events.append((time, kind, draw.randint(0, gap)))
        else:
            how = draw.choices(("enter", "resume"), (9, 1))[0]
            events.append((time, how, draw.randrange(FUNCTIONS)))
            depth += 1
    return events


def random_trace(seed):
    """Each process has ids and addresses of its own for the same functions, as after a rebuild."""
    draw = random.Random(seed)
    names = {p: draw.choice(("pool", "pool", "other", None)) for p in range(1, 5)}
    threads = [Thread(draw.choice(list(names)), random_events(draw, 150)) for _ in range(5)]
    marks = sorted((draw.randrange(1500), draw.randint(1, 3)) for _ in range(9))
    marks += [(1500 + marker, marker) for marker in (1, 2, 3)]
    trace = RandomTrace(names, threads, marks, draw.randrange(3000), draw.randrange(3000))

    lines = ["vsp", f"calibration source=hooks inner={trace.inner_ps} outer={trace.outer_ps}"]
    for p in names:
        lines += [f"process id={p} pid={100 + p} path=/bin/app", f"module id={p} path=/bin/app"]
        lines += [
            f"function id={(p - 1) * FUNCTIONS + f + 1} module={p} address={1000 * p + f} "
            f"source=hooks name=f{f}"
            for f in range(FUNCTIONS)
        ]
    chunks = []
    for number, thread in enumerate(threads, 1):
        lines.append(f"thread id={number} process={thread.process} tid={number}")
        lines += [f"name thread={number} text=same"] * (number % 2)
        for index, (time, kind, value) in enumerate(thread.events):
            if not index or draw.random() < 0.15:
                chunks.append((time, number, [f"events thread={number}"]))
            if kind in ("enter", "resume"):
                value += (thread.process - 1) * FUNCTIONS + 1
            chunks[-1][2].append(f"{time} {kind} {value}")
    lines += [line for chunk in sorted(chunks, key=lambda c: c[:2]) for line in chunk[2]]
    lines += [f"mark time={time} marker={marker}" for time, marker in marks]
    lines += [f"name process={p} text={name}" for p, name in names.items() if name]
    trace.text = "\n".join([*lines, "end\n"])
    return trace


def instants(marks, start, end):
    """The nanoseconds within a slice. start and end are marks' positions in the list, or None."""
    inside, opened = set(), 0 if start is None else None
    for position, (time, _) in enumerate(marks):
        if opened is not None and position in (end or ()):
            inside |= set(range(opened, time))
            opened = None
        if opened is None and position in (start or ()):
            opened = time
    return inside if opened is None else inside | set(range(opened, 10000))


@dataclass
class Sums:
    elapsed: int = 0
    offcpu: int = 0
    stall: int = 0
    probe_ps: int = 0

    def __add__(self, other):
        return Sums(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))

    def net(self, raw):
        """Elapsed time, application time and overhead."""
        overhead = min(self.stall + self.probe_ps // 1000, self.elapsed)
        elapsed = self.elapsed - (0 if raw else overhead)
        return elapsed, max(elapsed - self.offcpu - self.stall * raw, 0), overhead


@dataclass
class Call:
    path: tuple
    begin: int
    entered: bool
    own: Sums = field(default_factory=Sums)
    callees: Sums = field(default_factory=Sums)


class Reference:
    """Nodes are keyed by their path: the owner, and then function names."""

    def __init__(self, trace, inside, raw):
        self.trace, self.inside, self.raw = trace, inside, raw
        self.sums, self.calls, self.whole = defaultdict(Sums), Counter(), defaultdict(list)
        for thread in trace.threads:
            self.follow(thread)
        used = [p for p, sums in self.sums.items() if sums.elapsed or self.calls[p]]
        self.paths = {path[:depth] for path in used for depth in range(1, len(path) + 1)}

    def add(self, call, sums):
        call.own += sums
        self.sums[call.path] += sums

    def follow(self, thread):
        stack, before = [], 0
        for time, kind, value in thread.events:
            for instant in range(before, time) if stack else ():
                if instant in self.inside:
                    self.add(stack[-1], Sums(elapsed=1))
                if instant in self.inside and kind in ("offcpu", "stall"):
                    passed, length = instant - before, time - before
                    share = value * (passed + 1) // length - value * passed // length
                    self.add(stack[-1], Sums(**{kind: share}))
            before = time
            if kind in ("enter", "resume"):
                above = stack[-1].path if stack else (self.trace.owner(thread),)
                stack.append(Call((*above, f"f{value}"), time, kind == "enter"))
                if kind == "enter" and time in self.inside:
                    self.calls[stack[-1].path] += 1
                    self.add(stack[-1], Sums(probe_ps=self.trace.inner_ps))
                    for caller in stack[-2:-1]:
                        self.add(caller, Sums(probe_ps=self.trace.outer_ps))
            elif kind in ("exit", "leave"):
                self.close(stack, time, kind == "exit")

    def close(self, stack, time, returned):
        call = stack.pop()
        if stack:
            stack[-1].callees += call.own + call.callees
        if call.entered and returned and self.inside.issuperset(range(call.begin, time + 1)):
            inclusive, exclusive = (call.own + call.callees).net(self.raw), call.own.net(self.raw)
            self.whole[call.path].append((inclusive[0], exclusive[0], inclusive[1], exclusive[1]))

    def total(self, paths, index):
        return sum(self.sums[path].net(self.raw)[index] for path in paths)

    def row(self, nodes):
        """The figures of one function's nodes. Inclusive ones come from the outermost."""
        outermost = [path for path in nodes if path[-1] not in path[:-1] or len(nodes) == 1]
        below = [p for p in self.paths for top in outermost if p[: len(top)] == top]
        row = {
            "Number of Calls": sum(self.calls[path] for path in nodes),
            "Time Inclusive Probe Overhead": self.total(below, 2),
            "Time Exclusive Probe Overhead": self.total(nodes, 2),
        }
        for index, kind in enumerate(KINDS):
            summed, counted = (nodes, nodes) if index % 2 else (below, outermost)
            time, everything = self.total(summed, index // 2), self.total(self.paths, index // 2)
            calls = sum(self.calls[path] for path in counted)
            singles = [times[index] for path in counted for times in self.whole[path]]
            hundredths = (10000 * time + everything // 2) // everything if everything else 0
            row[f"{kind} Time"] = time
            row[f"{kind} Time %"] = f"{hundredths // 100}.{hundredths % 100:02}"
            row[f"Min {kind} Time"] = min(singles, default=0)
            row[f"Avg {kind} Time"] = time // calls if calls else 0
            row[f"Max {kind} Time"] = max(singles, default=0)
        return {column: str(value) for column, value in row.items()}

    def call_tree(self):
        return {path: self.row([path]) for path in self.paths}

    def functions(self):
        nodes = defaultdict(list)
        for path in self.paths:
            nodes[path[0], path[-1]] += [path] * (len(path) > 1)
        return {key: self.row(paths) for key, paths in nodes.items() if paths}
