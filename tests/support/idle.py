"""A server whose figures follow from its times, for the tests of idle threads."""

from .traces import assemble

NAMES = ["main", "serve", "poll", "start_thread", "flusher", "cond_wait", "reaper", "worker"]


def pool(sleepers, sleeper_ns, mains_ns):
    """One thread works for 1 ms. main and the sleepers live for 1 s, and work for so long."""
    lines = ["vsp", "module id=1 path=/opt/app", "process id=1 pid=10 path=/opt/app"]
    for number, name in enumerate(["main", "busy", "sleeper"], 1):
        lines.append(f"function id={number} module=1 address={number} name={name}")
    threads = [(1, 10**9 + 5, mains_ns), (2, 10**6, 10**6), *[(3, 10**9, sleeper_ns)] * sleepers]
    for tid, (function, life, work) in enumerate(threads, 1):
        lines += [f"thread id={tid} process=1 tid={tid} kernel-name=t{tid}", f"events thread={tid}"]
        lines += [f"0 enter {function}", f"{life} offcpu {life - work}", f"{life} exit"]
    return assemble("\n".join([*lines, "end\n"]))


def idle_server(with_worker=False):
    """Every thread lives for 10 us, and all have one kernel name.

    main works for 2 us, and waits in poll for 8. Three threads work for 4 ns each, and wait for the
    rest: two in flusher and one in reaper. The worker, if there is one, never waits.
    """
    lines = ["vsp", "module id=1 path=/opt/app", "module id=2 path=/usr/lib/libc.so"]
    for number, name in enumerate(NAMES, 1):
        module = 2 if name in ("poll", "start_thread", "cond_wait") else 1
        lines.append(f"function id={number} module={module} address={number} name={name}")
    stacks = [("start_thread", name, "cond_wait") for name in ("flusher", "flusher", "reaper")]
    threads = [(("main", "serve", "poll"), 2000), *((stack, 4) for stack in stacks)]
    threads += [(("start_thread", "worker", "serve"), 10000)] * with_worker
    lines.append("process id=1 pid=10 path=/opt/app")
    for tid, (stack, busy) in enumerate(threads, 1):
        first, second, last = (NAMES.index(name) + 1 for name in stack)
        lines += [f"thread id={tid} process=1 tid={tid} kernel-name=app", f"events thread={tid}"]
        lines += [f"0 enter {first}", f"0 enter {second}", f"{busy} enter {last}"]
        lines += [f"10000 offcpu {10000 - busy}", *["10000 exit"] * 3]
    return assemble("\n".join([*lines, "end\n"]))
