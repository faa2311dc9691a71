"""Random traces, and the plainest way to work out their numbers: one nanosecond at a time."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field

KINDS = ("Elapsed Inclusive", "Elapsed Exclusive", "Application Inclusive", "Application Exclusive")
MODULES = {**dict.fromkeys(("f0", "f1", "f2"), "/opt/app"), "f3": "/usr/lib/x.so", "f4": "/y.so"}
FOREIGN = "f3"
SYSTEM_CODE = "[system code]"
END = 10000


@dataclass
class Thread:
    tid: int
    process: int
    name: str
    events: list  # (time, kind, value), on the time line of its host
    inner_ps: int
    outer_ps: int
    host: int = 0

    @property
    def pid(self):
        return 100 + self.process


@dataclass
class RandomTrace:
    names: dict  # of each process, or None
    threads: list
    marks: list  # (time, marker, thread), by time
    texts: list  # of each file

    @property
    def text(self):
        (text,) = self.texts
        return text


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
            events.append((time, how, draw.choice(list(MODULES))))
            depth += 1
    return events


def definitions(names, threads):
    """Each process has ids and addresses of its own for the same functions, as after a rebuild."""
    lines, ids, paths = [], {}, list(dict.fromkeys(MODULES.values()))
    for index, process in enumerate(names):
        lines.append(f"process id={index + 1} pid={100 + process} path=/opt/app")
        lines += [f"module id={index * len(paths) + n} path={p}" for n, p in enumerate(paths, 1)]
        for name, path in MODULES.items():
            ids[process, name] = len(ids) + 1
            lines.append(
                f"function id={len(ids)} module={index * len(paths) + paths.index(path) + 1} "
                f"address={1000 * process + len(ids)} source=hooks name={name}"
            )
    for number, thread in enumerate(threads, 1):
        process = list(names).index(thread.process) + 1
        lines.append(f"thread id={number} process={process} tid={thread.tid} kernel-name=task")
        lines += [f"name thread={number} text={thread.name}"] * bool(thread.name)
    return lines, ids


def add_file(trace, draw, host, offset):
    """A file whose session begins at offset on its host's time line."""
    first = 10 * len(trace.texts)
    names = {first + p: draw.choice(("pool", "pool", "other", None)) for p in range(1, 5)}
    costs = draw.randrange(3000), draw.randrange(3000)
    threads = [
        Thread(
            first + n,
            draw.choice(list(names)),
            "same" * (n % 2),
            random_events(draw, 150),
            *costs,
            host,
        )
        for n in range(1, 6)
    ]
    marks = [(draw.randrange(1500), draw.randint(1, 3), draw.choice(threads)) for _ in range(9)]
    marks += [(1500 + marker, marker, threads[0]) for marker in (1, 2, 3)]
    lines, ids = definitions(names, threads)
    chunks = []
    for number, thread in enumerate(threads, 1):
        for index, (time, kind, value) in enumerate(thread.events):
            if not index or draw.random() < 0.15:
                chunks.append((time, number, [f"events thread={number}"]))
            chunks[-1][2].append(f"{time} {kind} {ids.get((thread.process, value), value)}")
        thread.events = [(time + offset, *rest) for time, *rest in thread.events]
    lines += [line for chunk in sorted(chunks, key=lambda c: c[:2]) for line in chunk[2]]
    lines += [f"mark time={t} marker={m} thread={by.tid - first}" for t, m, by in marks]
    lines += [f"name process={n} text={name}" for n, name in enumerate(names.values(), 1) if name]
    head = [f"vsp boot={host + 1:032x} origin={5000 * host + offset}"]
    head.append(f"calibration source=hooks inner={costs[0]} outer={costs[1]}")
    trace.texts.append("\n".join([*head, *lines, "end\n"]))
    trace.names |= names
    trace.threads += threads
    trace.marks += [(time + offset, marker, thread) for time, marker, thread in marks]
    trace.marks.sort(key=lambda mark: mark[0])


def random_trace(seed, files=1):
    """The third file is from the host of the first, and the second from another."""
    draw, trace = random.Random(seed), RandomTrace({}, [], [], [])
    for host, offset in ((0, 0), (1, 0), (0, 700))[:files]:
        add_file(trace, draw, host, offset)
    return trace


@dataclass
class Query:
    start: tuple = None  # a marker, and which of its marks or None
    end: tuple = None
    window: range = range(END)
    scope: str = "global"
    by_mark: bool = False
    group_by: str = "name"
    by_thread: bool = False
    process: str = None
    thread: str = None
    just_my_code: bool = False
    raw: bool = False

    def options(self):
        options = [f"/groupby:{self.group_by}", f"/markscope:{self.scope}"]
        options += [
            f"/starttime:{self.window.start}ns",
            f"/endtime:{self.window.stop / 1000}us",
        ] * (self.window != range(END))
        for name, spec in ("startmark", self.start), ("endmark", self.end):
            options += [f"/{name}:{spec[0]}" + f"#{spec[1]}" * bool(spec[1])] if spec else []
        options += [
            f"/{name}:{getattr(self, name)}"
            for name in ("process", "thread")
            if getattr(self, name)
        ]
        flags = ("by_mark", "by_thread", "just_my_code", "raw")
        return options + [f"/{flag.replace('_', '')}" for flag in flags if getattr(self, flag)]


def random_query(seed, trace):
    draw, query = random.Random(-seed), Query()

    def sometimes(chance, *choices):
        return draw.choice(choices) if draw.random() < chance else None

    query.start, query.end = (
        sometimes(0.6, *((m, n) for m in (1, 2, 3) for n in (None, None, 1))) for _ in "se"
    )
    if draw.random() < 0.3:
        start = draw.randrange(800)
        query.window = range(start, start + draw.randrange(1, 900))
    query.by_mark, query.by_thread, query.just_my_code, query.raw = (
        draw.random() < 0.3 for _ in range(4)
    )
    if query.start or query.end or query.by_mark:
        query.scope = sometimes(0.4, "process", "thread") or "global"
    query.group_by = sometimes(0.4, "exe", "none") or "name"
    some = draw.choice(trace.threads)
    query.process = sometimes(0.25, str(some.pid), trace.names[some.process] or "a*")
    query.thread = sometimes(0.25, str(some.tid), f"{some.tid},{some.pid}", some.name or "task")
    return query


def pieces_of(marks, query):
    """For each nanosecond within the slice, the name of its piece. marks are those of one scope."""
    pieces, seen = {}, Counter()
    is_open, is_marked = not query.start, query.scope == "global" or not (query.start or query.end)
    for (start, opener, _), (end, closer, _) in zip(
        [(0, "start", 0), *marks], [*marks, (END, "end", 0)]
    ):
        seen[opener] += 1
        opens, closes = (
            spec in ((opener, None), (opener, seen[opener])) for spec in (query.start, query.end)
        )
        is_open = opens or (is_open and not closes)
        is_marked |= opens or closes
        for instant in range(start, end) if is_open else ():
            if instant in query.window:
                pieces[instant] = f"{opener} -> {closer}" if query.by_mark else None
    return pieces if is_marked else {}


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
    path: tuple  # of the functions that are shown
    begin: int
    entered: bool
    hidden: bool
    own: Sums = field(default_factory=Sums)
    callees: Sums = field(default_factory=Sums)


class Reference:
    """A node is a piece, a thread and a path of functions. A table's nodes merge some of those."""

    def __init__(self, trace, query):
        self.trace, self.query = trace, query
        self.sums, self.calls, self.whole = defaultdict(Sums), Counter(), defaultdict(list)
        self.steps = []
        self.threads = {thread.tid: thread for thread in trace.threads if self.passes(thread)}
        self.processes = [
            p
            for p in trace.names
            if self.passes_process(p)
            and (not query.thread or any(t.process == p for t in self.threads.values()))
        ]
        for thread in self.threads.values():
            self.follow(thread, pieces_of(self.marks_of(thread), query))
        self.used = [node for node, sums in self.sums.items() if sums.elapsed or self.calls[node]]

    def passes_process(self, process):
        label = self.trace.names[process] or "a*"
        return self.query.process in (None, str(100 + process), label)

    def passes(self, thread):
        specs = (None, str(thread.tid), f"{thread.tid},{thread.pid}", thread.name or "task")
        return self.passes_process(thread.process) and self.query.thread in specs

    def marks_of(self, thread):
        key = {"global": "host", "process": "process", "thread": "tid"}[self.query.scope]
        return [m for m in self.trace.marks if getattr(m[2], key) == getattr(thread, key)]

    def group(self, member, labels, fallback):
        """The label and the first member of a member's group. labels has each one's name."""
        label = labels[member] or fallback
        if self.query.group_by == "none" or (self.query.group_by == "name" and not labels[member]):
            return label, member
        return label, min(other for other, name in labels.items() if (name or fallback) == label)

    def owner(self, tid):
        names = {100 + process: self.trace.names[process] for process in self.processes}
        return self.group(self.threads[tid].pid, names, "app")

    def team(self, tid):
        return self.group(tid, {t.tid: t.name for t in self.threads.values()}, "task")

    def add(self, thread, stack, piece, sums):
        """To the innermost call, or if that is hidden, to the one that stands for it."""
        shown = [call for call in stack if not call.hidden]
        if shown:
            shown[-1].own += sums
            self.sums[piece, thread.tid, shown[-1].path] += sums
        elif stack:
            self.sums[piece, thread.tid, (SYSTEM_CODE,)] += sums

    def follow(self, thread, pieces):
        stack, before = [], 0
        for time, kind, value in thread.events:
            for instant in (i for i in range(before, time) if i in pieces):
                passed, length = instant - before, time - before
                self.add(thread, stack, pieces[instant], Sums(elapsed=1))
                if kind in ("offcpu", "stall"):
                    share = value * (passed + 1) // length - value * passed // length
                    self.add(thread, stack, pieces[instant], Sums(**{kind: share}))
            before = time
            if kind in ("enter", "resume"):
                hidden = self.query.just_my_code and value == FOREIGN
                path = (stack[-1].path if stack else ()) + (value,) * (not hidden)
                stack.append(Call(path, time, kind == "enter", hidden))
                if kind == "enter" and time in pieces:
                    self.enter(thread, stack, pieces[time])
            elif kind in ("exit", "leave"):
                self.close(thread, stack, pieces, time, kind == "exit")

    def enter(self, thread, stack, piece):
        call = stack[-1]
        self.add(thread, stack, piece, Sums(probe_ps=thread.inner_ps))
        self.add(thread, stack[:-1], piece, Sums(probe_ps=thread.outer_ps))
        if not call.hidden:
            self.calls[piece, thread.tid, call.path] += 1
            self.steps.append((call.begin, thread.tid, "Enter", call.path[-1], len(call.path)))

    def close(self, thread, stack, pieces, time, returned):
        call = stack.pop()
        if call.hidden:
            return
        for caller in [caller for caller in stack if not caller.hidden][-1:]:
            caller.callees += call.own + call.callees
        if returned and time in pieces:
            self.steps.append((time, thread.tid, "Exit", call.path[-1], len(call.path)))
        within = {pieces.get(instant, "outside") for instant in range(call.begin, time + 1)}
        if call.entered and returned and len(within) == 1 and "outside" not in within:
            inclusive, exclusive = (
                (call.own + call.callees).net(self.query.raw),
                call.own.net(self.query.raw),
            )
            times = inclusive[0], exclusive[0], inclusive[1], exclusive[1], call.begin
            self.whole[within.pop(), thread.tid, call.path].append(times)

    def merged(self, key):
        """For each key(piece, tid) and path: its calls, net times, and the times of whole calls."""
        sums, calls, whole = defaultdict(Sums), Counter(), defaultdict(list)
        for node in list(self.sums):
            place = key(*node[:2]), node[2]
            sums[place] += self.sums[node]
            calls[place] += self.calls[node]
            whole[place] += self.whole[node]
        shown = {(key(*n[:2]), n[2][:depth]) for n in self.used for depth in range(len(n[2]) + 1)}
        return {p: (calls[p], sums[p].net(self.query.raw), whole[p]) for p in shown}

    def totals(self, key):
        """Calls, elapsed time and application time for each key(piece, tid)."""
        totals = defaultdict(lambda: (0, 0, 0))
        for (place, _), (calls, net, _) in self.merged(key).items():
            totals[place] = tuple(a + b for a, b in zip(totals[place], (calls, *net[:2])))
        return dict(totals)


class Tables:
    """The rows of a reference's tables, each by its piece and owner and then by what it is of."""

    def __init__(self, reference):
        def root(piece, tid):
            return piece, reference.owner(tid), reference.query.by_thread and reference.team(tid)

        self.nodes = reference.merged(root)
        self.functions = [node for node in self.nodes if node[1]]
        self.everything = defaultdict(Counter)
        self.inclusive = defaultdict(Counter)
        for (place, path), (_, net, _) in self.nodes.items():
            self.everything[place[0]].update(dict(enumerate(net)))
            for depth in range(len(path) + 1):
                self.inclusive[place, path[:depth]].update(dict(enumerate(net)))

    def singles(self, nodes, index):
        return sorted(times[index] for node in nodes for times in self.nodes[node][2])

    def row(self, nodes, outermost):
        row = {
            "Number of Calls": sum(self.nodes[node][0] for node in nodes),
            "Time Inclusive Probe Overhead": sum(self.inclusive[node][2] for node in outermost),
            "Time Exclusive Probe Overhead": sum(self.nodes[node][1][2] for node in nodes),
        }
        for index, kind in enumerate(KINDS):
            counted = nodes if index % 2 else outermost
            time = sum(
                (self.nodes[n][1] if index % 2 else self.inclusive[n])[index // 2] for n in counted
            )
            everything = self.everything[nodes[0][0][0]][index // 2]
            calls, singles = (
                sum(self.nodes[node][0] for node in counted),
                self.singles(counted, index),
            )
            hundredths = (10000 * time + everything // 2) // everything if everything else 0
            row[f"{kind} Time"] = time
            row[f"{kind} Time %"] = f"{hundredths // 100}.{hundredths % 100:02}"
            row[f"Min {kind} Time"] = min(singles, default=0)
            row[f"Avg {kind} Time"] = time // calls if calls else 0
            row[f"Max {kind} Time"] = max(singles, default=0)
        return {column: str(value) for column, value in row.items()}

    def summed(self, key, sameness=str):
        """For each key(path): its nodes, and those with no function above them that is the same."""
        nodes = defaultdict(list)
        for place, path in self.functions:
            nodes[(*place[:2], key(path))].append((place, path))
        return {
            name: (found, [n for n in found if sameness(n[1][-1]) not in map(sameness, n[1][:-1])])
            for name, found in nodes.items()
        }

    def call_tree(self):
        rows = {}
        for node in self.nodes:
            (piece, owner, team), path = node
            rows[piece, owner, ((team[0],) if team else ()) + path, team] = self.row([node], [node])
        for piece, owner in {node[0][:2] for node in self.nodes if node[0][2]}:
            roots = [node for node in self.nodes if node[0][:2] == (piece, owner) and not node[1]]
            rows[piece, owner, (), False] = self.row(roots, roots)
        return rows

    def by_function(self):
        return self.summed(lambda path: path[-1])

    def function_rows(self):
        return {key: self.row(*nodes) for key, nodes in self.by_function().items()}

    def module_rows(self):
        modules = self.summed(lambda path: MODULES.get(path[-1], ""), MODULES.get)
        return {key: self.row(*nodes) for key, nodes in modules.items()}

    def link_rows(self):
        rows = {(*key, "Root", key[2]): row for key, row in self.function_rows().items()}
        for (*place, pair), nodes in self.summed(lambda path: path[-2:]).items():
            if len(pair) == 2:
                rows[(*place, pair[1], "Caller", pair[0])] = self.row(*nodes)
                rows[(*place, pair[0], "Callee", pair[1])] = self.row(*nodes)
        return rows
