"""Random runs with samples and counters, and their numbers, worked out one nanosecond at a time."""

import random
from collections import Counter, defaultdict

from .reference import RandomTrace, Thread, pieces_of

# Each function's module, and its state in a counted run and in a trace under /maxoverhead.
FUNCTIONS = {
    "f0": ("/opt/app", "probed", "probed"),
    "f1": ("/opt/app", "counted", "probed"),
    "f2": ("/y.so", "probed", "counted"),
    "f3": ("/opt/app", "sampled", "unprobed"),
    "system": ("/usr/lib/x.so", "sampled", None),
    "inlined": ("/opt/app", "inlined", None),
}
IDS = {name: number for number, name in enumerate(FUNCTIONS, 1)}


def state_of(name, mode):
    return FUNCTIONS[name][1 if mode == "count" else 2]


def with_state(mode, *states):
    return [name for name in FUNCTIONS if state_of(name, mode) in states]


def line_of(name, offset):
    """Two addresses share each line, and the last has none."""
    return 10 * IDS[name] + offset // 2 if offset < 3 else None


def random_sample(draw, mode, stack):
    below = draw.choices(["f2", "f3"], k=draw.randrange(3)) if mode == "trace" else []
    running = [name for name in stack + below if name != "inlined"][-1]
    return draw.randint(1, 50), running, draw.randrange(-1, 4), below


def random_calls(draw, mode):
    counted = with_state(mode, "counted", *["probed"] * (mode == "count"))
    callers = [None, *(name for name in FUNCTIONS if state_of(name, mode))]
    return [(draw.choice(callers), draw.choice(counted), draw.randint(1, 99)) for _ in range(2)]


def random_events(draw, mode):
    """Lists of events, which a chunk's edge must not part."""
    time, stack, groups = draw.randrange(50), [], []
    opens, closes = ("enter", "exit") if mode == "trace" else ("resume", "leave")
    while len(groups) < 150 or stack:
        gap = draw.choice((0, 1, 2, 5, 9, 40))
        time += gap
        kind = draw.choices(("open", "close", "sample", "calls", "offcpu"), (5, 5, 5, 1, 2))[0]
        if len(groups) >= 150 or (kind == "close" and stack) or len(stack) > 5:
            groups.append([(time, closes, stack.pop())])
        elif kind == "sample" and stack:
            groups.append([(time, kind, random_sample(draw, mode, stack))])
        elif kind == "calls":
            groups.append([(time, kind, random_calls(draw, mode))])
        elif kind == "offcpu":
            amount = draw.randint(0, gap)
            groups.append([(time, kind, amount), (time, "ready", draw.randint(0, amount))])
        else:
            names = ["f0", "f1"] if mode == "trace" else list(FUNCTIONS)[: 6 if stack else 4]
            stack.append(draw.choice(names))
            groups.append([(time, opens, stack[-1])])
    return groups


def spelled(kind, value):
    if kind == "sample":
        weight, running, offset, below = value
        return f"{weight} {IDS[running]} {offset} " + ",".join(str(IDS[name]) for name in below)
    if kind == "calls":
        return ",".join(f"{IDS.get(by, 0)}>{IDS[name]}:{count}" for by, name, count in value)
    return "" if kind in ("exit", "leave") else IDS.get(value, value)


def definitions(mode):
    paths = list(dict.fromkeys(path for path, *_ in FUNCTIONS.values()))
    lines = ["property key=sampler value=perf", "process id=1 pid=101 path=/opt/app"]
    lines += ["property key=mode value=count"] * (mode == "count")
    lines += [f"module id={number} path={path}" for number, path in enumerate(paths, 1)]
    for name, number in IDS.items():
        address = 100 * number * (name != "inlined")
        lines.append(
            f"function id={number} module={paths.index(FUNCTIONS[name][0]) + 1} name={name} "
            f"address={address} state={state_of(name, mode) or 'probed'}"
        )
        for offset in range(-1, 3) if address else ():
            where = f"file=a.c line={line_of(name, offset)}"
            lines.append(f"line function={number} address={address + offset} {where}")
    return lines


def random_run(seed, mode):
    """Two files of one host, each with a process of two threads."""
    draw, run = random.Random(seed), RandomTrace({1: None, 3: None}, [], [], [])
    for first in 0, 2:
        lines = [f"vsp boot={1:032x} origin=1", *definitions(mode)]
        for number in 1, 2:
            groups = random_events(draw, mode)
            events = [event for group in groups for event in group]
            thread = Thread(first + number, 1 + first, "same" * (number % 2), events, 0, 0)
            run.threads.append(thread)
            lines.append(f"thread id={number} process=1 tid={thread.tid} kernel-name=task")
            lines += [f"name thread={number} text=same"] * (number % 2)
            for marker in 1, 2, 3:
                # Marks of one time would have no order between files.
                run.marks.append((12 * draw.randrange(120) + len(run.marks), marker, thread))
                lines.append(f"mark time={run.marks[-1][0]} marker={marker} thread={number}")
            for index, group in enumerate(groups):
                lines += [f"events thread={number}"] * (not index or draw.random() < 0.1)
                lines += [f"{time} {kind} {spelled(kind, value)}" for time, kind, value in group]
        run.texts.append("\n".join([*lines, "end time=2500\n"]))
    run.marks.sort(key=lambda mark: mark[0])
    return run


class SampledReference:
    """nodes has the own sums of each piece and path. All processes are one group."""

    def __init__(self, run, query, mode, has_window):
        self.query, self.mode, self.has_window = query, mode, has_window
        self.nodes, self.counted = defaultdict(Counter), Counter()
        self.sites, self.weights = defaultdict(Counter), Counter()
        for thread in run.threads:
            if query.thread in (None, thread.name or "task"):
                self.follow(thread.events, pieces_of(run.marks, query))
        if mode == "trace":
            self.share_time()

    def shown(self, names):
        return tuple(name for name in names if name != "system" or not self.query.just_my_code)

    def follow(self, events, pieces):
        stack, before = [], 0
        for (time, kind, value), (_, _, ready) in zip(events, [*events[1:], events[0]]):
            amount, given = value if kind == "offcpu" else 0, (0, 0)
            for instant in range(before, time):
                away = amount * (instant + 1 - before) // (time - before)
                due = away, ready * away // amount if amount else 0
                if instant in pieces and stack:
                    waited, for_core = due[0] - given[0], due[1] - given[1]
                    self.nodes[pieces[instant], self.shown(stack)].update(
                        elapsed=1, cpu=1 - waited, ready=for_core
                    )
                given = due
            before = time
            stack = [*stack, value] if kind in ("enter", "resume") else stack
            stack = stack[:-1] if kind in ("exit", "leave") else stack
            if time in pieces:
                self.take(pieces[time], stack, kind, value)

    def take(self, piece, stack, kind, value):
        if kind == "enter":
            self.nodes[piece, tuple(stack)]["calls"] += 1
        elif kind == "sample":
            weight, running, offset, below = value
            path = self.shown(stack + below)
            self.nodes[piece, path]["samples"] += 1
            self.weights[piece, stack[-1], path, offset] += weight
            if self.shown([running]):
                self.sites[piece, running, offset].update(samples=1, weight=weight)
        elif kind == "calls" and not self.has_window:
            for caller, name, count in value:
                is_known = caller != "inlined" and self.shown([caller])
                self.counted[piece, caller if is_known else None, name] += count

    def share_time(self):
        hosts = {(piece, host) for piece, host, path, _ in self.weights if path[-1] != host}
        own, whole = Counter(), Counter()
        for (piece, path), sums in self.nodes.items():
            if (piece, path[-1]) in hosts:
                own[piece, path[-1]] += sums["cpu"]
                sums.subtract(elapsed=sums["cpu"], cpu=sums["cpu"])
        for key, weight in self.weights.items():
            whole[key[:2]] += weight
        for (piece, host, path, _), weight in self.weights.items():
            part = own[piece, host] * weight // whole[piece, host]
            self.nodes[piece, path].update(elapsed=part, cpu=part)

    def rows(self, keys_of, folds=True):
        """keys_of(path) has a key for each frame, or None. Each row has its own and total sums."""
        rows = defaultdict(lambda: (Counter(), Counter()))
        for (piece, path), sums in self.nodes.items():
            keys = keys_of(tuple(name for name in path if name != "inlined" or not folds))
            rows[piece, keys[-1]][0].update(sums)
            for key in set(keys):
                rows[piece, key][1].update(sums)
        return rows
