"""The scenarios that have broken other tracers, for each way of recording to be tried on."""

from .samples import build

# These make the same calls each time.
STEADY = """jumps.c every_kind, jumps.c through_data, jumps.c into_recursion,
    jumps.c moving_stack_pointer, exceptions.cc unwinding, leaps.c builtin, leaps.c by_hand,
    leaps.c out_of_handler, shapes.c first_bytes, shapes.c registers, shapes.c tail_calls,
    shapes.c ifunc, signals.c small_stacks, signals.c escapes_signal_stack, signals.c traces_back,
    threads.c waves, processes.c threaded_fork, processes.c bare_fork"""
# So do these, but unwinding cannot show all that they have under way: see docs/attach.md.
HIDING = """jumps.c clean_ups, fibers.c on_heap, fibers.c on_heap by_hand,
    fibers.c on_own_stack, fibers.c copied, fibers.c between_threads, fibers.c finishing"""
ONLY_ONCE = "threads.c last_words, jumps.c thread_endings, fibers.c forked_on_fiber"
VARYING = """signals.c storm, signals.c jumps_out, signals.c fills_ring, fibers.c under_signals,
    shapes.c endless_tail_calls, threads.c deep, threads.c churn"""


def scenarios(*texts):
    return [" ".join(words.split()) for text in texts for words in text.split(",")]


def command_for(scenario, compiler):
    source, *arguments = scenario.split()
    link = "shared" if source == "fibers.c" else None
    flags = "-DON_REQUEST -Wl,-z,now"
    return [build(source, f"{compiler} -O2 binary", flags, link=link), *arguments]
