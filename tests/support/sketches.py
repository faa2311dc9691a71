"""Traces from a few words: "main(10 parse(5)*3 !1 emit(2~1))".

A name with brackets is a call, and *n repeats it. A number is time spent there, of which that after
~ is off the CPU. !n is a mark. Probes cost nothing, so every figure is a sum of those numbers.
"""

import re

from .traces import assemble

TOKEN = re.compile(r"([\w:@]+)\(|\)(?:\*(\d+))?|(\d+)(?:~(\d+))?|!(\d+)")


def unrolled(sketch):
    stack = [[]]
    for match in TOKEN.finditer(sketch):
        if match[1]:
            stack.append([])
        stack[-1].append(match)
        if match[0].startswith(")"):
            call = stack.pop()
            stack[-1] += call * int(match[2] or 1)
    return stack[0]


def sketch(path, *processes, program="/bin/app", source="binary", ending="exited", more=""):
    """Each process has one thread. "name=..." names one, and f@file is a static function."""
    lines, ids = ["vsp", f"module id=1 path={program} source={source}"], {}
    for number, text in enumerate(processes, 1):
        name, _, text = text.rpartition("=")
        lines.append(f"process id={number} pid={100 * number + len(path)} path={program}")
        lines.append(f"thread id={number} process={number} tid={number} kernel-name=t{number}")
        lines += [f"name process={number} text={name}"] * bool(name)
        events, time = [f"events thread={number}"], 0
        for match in unrolled(text):
            if match[1] and match[1] not in ids:
                ids[match[1]] = len(ids) + 1
                function, _, file = match[1].partition("@")
                lines.append(
                    f"function id={len(ids)} module=1 address={len(path) * 64 + len(ids)} "
                    f'source={source} name={function} file="{file}"'
                )
            time += int(match[3] or 0)
            if match[1] or match[0].startswith(")"):
                events.append(f"{time} enter {ids[match[1]]}" if match[1] else f"{time} exit")
            elif match[5]:
                lines.append(f"mark time={time} marker={match[5]} thread={number}")
            else:
                events.append(f"{time} offcpu {match[4] or 0}")
        lines += [*events, f"process-end process={number} time={time} ending={ending}"]
    return assemble("\n".join([*lines, more.format(next=len(ids) + 1), "end\n"]), path)
