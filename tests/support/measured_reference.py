"""Random traces with measures, charges and captured values, and their naive sums."""

from collections import Counter, namedtuple

NAMES = [None, "main", "a", "b", "c", "inflate"]
FOREIGN = "inflate"
SUBJECTS = [None, "one", "two", "faults", "one"]  # ids 1 and 4 are the same lock
MARKS = (1000, 2500)
NO_FRAME = "[no recorded function]"

Measure = namedtuple("Measure", "time tid path measure subject count amount")
Call = namedtuple("Call", "start end tid name arguments result")


class MeasuredTrace:
    """Three threads of two processes, cut into many chunks, with a mark at each of MARKS."""

    def __init__(self, dice):
        self.dice, self.measures, self.calls = dice, [], []
        self.lines = [
            "vsp",
            *(f"property key={key} value=x" for key in ("allocs", "locks", "capture")),
            "property key=counter value=faults",
            "module id=1 path=/src/app",
            "module id=2 path=/usr/lib/libz.so",
            "process id=1 pid=1",
            "process id=2 pid=2 parent=1",
            *(f"thread id={n} process={min(n, 2)} tid={n} kernel-name=t{n}" for n in (1, 2, 3)),
            *(f"function id={n} module={1 + n // 5} name={NAMES[n]}" for n in range(1, 6)),
            *(
                f"subject id={n} kind={'counter' if n == 3 else 'mutex'} name={SUBJECTS[n]}"
                for n in range(1, 5)
            ),
            *(f"mark time={time} marker={n + 1}" for n, time in enumerate(MARKS)),
        ]
        for tid in 1, 2, 3:
            self.add_thread(tid)
        for _ in range(20):
            self.add_charge()
        self.text = "\n".join([*self.lines, "end time=9000\n"])

    def add_measure(self, time, tid, frames, measure, subject):
        count = 0 if measure == "counted" else self.dice.randint(1, 9)
        amount = self.dice.randint(1, 999)
        path = tuple(NAMES[frame] for frame in frames)
        self.measures.append(Measure(time, tid, path, measure, SUBJECTS[subject], count, amount))
        return count, amount

    def add_charge(self):
        dice = self.dice
        time, tid = dice.randint(0, 4000), dice.randint(1, 3)
        measure = dice.choice(["peak", "leaked"])
        frames = [dice.randint(1, 5) for _ in range(dice.randint(0, 4))]
        count, amount = self.add_measure(time, tid, frames, measure, 0)
        listed = f" frames={','.join(map(str, frames))}" if frames else ""
        self.lines.append(
            f"charge time={time} thread={tid} measure={measure} count={count} amount={amount}"
            + listed
        )

    def add_event(self, tid, time, text):
        if self.dice.random() < 0.2:
            self.lines.append(f"events thread={tid}")
        self.lines.append(f"{time} {text}")

    def add_thread(self, tid):
        dice, time, stack = self.dice, 0, []
        self.lines.append(f"events thread={tid}")
        while time < 4000 or stack:
            time += dice.randint(1, 60)
            choice = dice.random()
            if choice < 0.35 and time < 4000:
                function, arguments = dice.randint(1, 5), dice.choice(["", f"n={time}"])
                stack.append((function, time, arguments))
                self.add_event(tid, time, f"enter {function}")
                self.add_event(tid, time, "stall 0")
                if arguments:
                    self.add_event(tid, time, f"arguments n {time}")
            elif choice < 0.7 and stack:
                (function, start, arguments), result = stack.pop(), dice.choice(["", str(time)])
                if result:
                    self.add_event(tid, time, f"result {result}")
                self.add_event(tid, time, "exit")
                self.calls.append(Call(start, time, tid, NAMES[function], arguments, result))
            else:
                measure = dice.choice(
                    ["allocated", "lock-wait", "lock-held", "idle-wait", "counted"]
                )
                subject = {"allocated": 0, "counted": 3}.get(measure, dice.choice([1, 2, 4]))
                frames = [frame[0] for frame in stack]
                count, amount = self.add_measure(time, tid, frames, measure, subject)
                self.add_event(tid, time, f"measures {measure}:{subject}:{count}:{amount}")

    def chosen(self, start=0, end=1 << 60, tid=None, just_my_code=False):
        """The measures of a slice and a thread."""
        return [
            each._replace(path=tuple(n for n in each.path if n != FOREIGN or not just_my_code))
            for each in self.measures
            if start <= each.time < end and tid in (None, each.tid)
        ]


def by_path(measures):
    """Counts and amounts by measure, subject and call path."""
    sums = Counter()
    for each in measures:
        key = each.measure, each.subject, ";".join(each.path) or NO_FRAME
        sums[(*key, "count")] += each.count
        sums[(*key, "amount")] += each.amount
    return +sums


def by_function(measures, measure):
    """Amounts by function and side. A function that recurses has a measure once."""
    sums = Counter()
    for each in measures:
        if each.measure == measure and each.path:
            sums[each.path[-1], "Exclusive"] += each.amount
            for name in set(each.path):
                sums[name, "Inclusive"] += each.amount
    return sums
