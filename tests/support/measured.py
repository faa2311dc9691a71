"""Reads the tables of /allocs, /locks, /counter and /capture."""

from collections import Counter, defaultdict

ALLOCATED = ("Allocations", "Allocated Bytes")
PEAK = ("Peak Blocks", "Peak Bytes")
LEAKED = ("Leaked Blocks", "Leaked Bytes")


def blocks(trace, columns=ALLOCATED, below="", options=()):
    """The blocks and bytes of each call path that has some; with below, of those under it."""
    found = defaultdict(lambda: (0, 0))
    for row in trace.table("allocation", *options):
        _, is_below, path = f";{row['Call Path']}".partition(f";{below};" if below else ";")
        count, size = (int(row[column]) for column in columns)
        if is_below and count:
            found[path] = (found[path][0] + count, found[path][1] + size)
    return dict(found)


def all_blocks(trace, columns=ALLOCATED):
    return tuple(map(sum, zip((0, 0), *blocks(trace, columns).values())))


def lock_rows(trace, column="Count"):
    """A figure by lock, by Waiter, Holder or Idle, and by the innermost function."""
    found = Counter()
    for row in trace.table("lock"):
        found[row["Lock Name"], row["Type"], row["Function Name"]] += int(row[column])
    return dict(found)


def events(trace, counter, *options):
    """Each function's own events."""
    found = Counter()
    for row in trace.table("counter", *options):
        if row["Counter Name"] == counter:
            found[row["Function Name"]] += int(row["Exclusive Events"])
    return found


def captured(trace):
    """The function, arguments and result of each call that has one of those, by its start."""
    calls, stack = [], []
    for row in trace.call_trace():
        if row["Type"] == "Enter":
            stack.append([row["Function Name"], row["Arguments"], ""])
            calls.append(stack[-1])
        elif row["Type"] == "Exit":
            stack.pop()[2] = row["Result"].removeprefix("'")
    return [tuple(call) for call in calls if call[1] or call[2]]
