"""Signatures, against the registers and stacks of real calls; variables, against addresses."""

import itertools
import re
import shutil

import pytest
from support.commands import run
from support.cpus import CPU, for_cpu
from support.places import BUILD, PROGRAMS

pytestmark = [
    pytest.mark.skipif(CPU not in ("x86_64", "aarch64"), reason="the only conventions known"),
    pytest.mark.ci_once,
]

SIGNATURES = BUILD / "tests/support/signatures"
INTEGER_REGISTERS = for_cpu(x86_64=6, aarch64=8)
PRELUDE = """
#include <stdbool.h>
#ifdef __aarch64__
#define __float128 long double
#endif
#define KEPT __attribute__((noinline))
#define USE(x) __asm__ volatile("" : : "g"(x))
volatile int one = 1;
"""
# Each of these declares T.
C_TYPES = [
    "typedef struct { char c; } T",
    "typedef struct { long a, b; } T",
    "typedef struct { float a, b, c; } T",
    "typedef struct { double a; int b; } T",
    "typedef struct { float a; int b; float c[2]; } T",
    "typedef struct { long a[3]; } T",
    "typedef struct { struct { char c[2][3]; } a[2]; } T",
    "typedef struct { float f; unsigned a : 3, b : 20; double d; } T",
    "typedef struct __attribute__((packed)) { char c; long a; } T",
    "typedef struct __attribute__((aligned(32))) { int a; } T",
    "typedef struct { double a[2], b; struct { double c; } d; } T",
    "typedef struct { float a[5]; } T",
    "typedef struct { float a; double b; } T",
    "typedef struct { float __attribute__((vector_size(16))) a, b; } T",
    "typedef struct { __int128 a; } T",
    "typedef struct { long double a; } T",
    "typedef struct { char c; long double a; } T",
    "typedef struct { } T",
    "typedef union { double d; long a; } T",
    "typedef union { float f[4]; double d; } T",
    "typedef long double T",
    "typedef float _Complex T",
    "typedef double _Complex T",
    "typedef long double _Complex T",
    "typedef float T __attribute__((vector_size(16)))",
    "typedef int T __attribute__((vector_size(8)))",
]
CXX_TYPES = [
    "struct T { }",
    "struct T { double d; static long s; T() {} void f(); }",
    "struct T { double d; ~T() {} }",
    "struct T { double d; T() = default; T(const T &) {} }",
    "struct T { double d; T() = default; T(const T &) = default; ~T() = default; }",
    "struct T { double d; virtual void f() {} }",
    "struct T { struct M { double d; ~M() {} } m[2]; }",
    "struct BT { double d; }; struct T : BT { long a; }",
    "struct ET { }; struct T : ET { double d; }",
    "template <class X> struct UT { X x; UT() {} UT(const UT &) {} }; typedef UT<double> T",
    "struct CT { }; typedef void (CT::*T)()",
    "struct CT { }; typedef long CT::*T",
    "typedef decltype(nullptr) T",
]
# The places of what follows one of these may be unknown.
DISPUTED_TYPES = [
    "typedef __int128 T",
    "typedef struct __attribute__((aligned(16))) { long a; } T",
    "typedef struct { long a __attribute__((aligned(16))); } T",
    "typedef struct { __float128 q; } T",
    "typedef union { long double a; long b; } T",
    "typedef struct { float f; int : 32; } T",
    "typedef struct { double d; char rest[]; } T",
    "typedef float T __attribute__((vector_size(32)))",
]
# A definition, a call of it, and how that call is shown.
C_CALLS = [
    (
        "KEPT int numbers(int a, unsigned b, signed char c, unsigned short d, long e)"
        "{ USE(a); USE(b); USE(c); USE(d); USE(e); return a * 2; }",
        "numbers(-3, 4000000000, -128, 65535, -9223372036854775807L - 1)",
        "(a=-3, b=4000000000, c=-128, d=65535, e=-9223372036854775808) = -6",
    ),
    (
        "KEPT bool letters(char a, char b, char c, char d) { USE(a); USE(b); USE(c); USE(d);"
        "return a == 'a'; }",
        r"letters('a', '\n', '\x80', 0)",
        r"(a='a', b='\n', c='\x80', d='\0') = true",
    ),
    (
        "KEPT float reals(float a, double b, double c, double d) { USE(b); USE(c); USE(d);"
        "return a * 2; }",
        "reals(0.1f, 0.1 + 0.2, 100, -1e300)",
        "(a=0.1, b=0.30000000000000004, c=100, d=-1e+300) = 0.2",
    ),
    (
        "enum mode { READ = 1, WRITE = 2, SYNC = 8 }; enum step { BACK = -1, A = 1, B, C, D };"
        "KEPT void enums(enum mode a, enum mode b, enum step c, enum step d, enum step e)"
        "{ USE(a); USE(b); USE(c); USE(d); USE(e); }",
        "enums((enum mode)9, (enum mode)5, BACK, (enum step)5, (enum step)-2)",
        "(a=READ|SYNC, b=5, c=BACK, d=5, e=-2)",
    ),
    (
        "typedef const char text; typedef void nothing;"
        "KEPT nothing pointers(text *const a, unsigned char *b, ...) { USE(a); USE(b); }",
        "pointers((text *)0x1234, 0, 1.5)",
        "(a=string 0x1234, b=NULL)",
    ),
    (
        "KEPT int changes(int a, int b) { USE(a); a = b; USE(a); return a; }",
        "changes(1, 2)",
        "(a=1, b=2) = 2",
    ),
]
OLD_STYLE = (
    "KEPT int old(a, b, c) float a; char b; double c; { USE(a); USE(b); USE(c); return 1; }",
    "old(1.5, 'x', 2.5)",
    "(a=1.5, b='x', c=2.5) = 1",
)
# Optimisers change these, or the compiler has no way to describe them.
CHANGED_CALLS = [
    (
        "static KEPT int dead(int a, int b, int c) { USE(b); USE(c); return b + c; }",
        "dead(7, 8, one + 8)",
        "(a=7, b=8, c=9) = 17",
    ),
    (
        "static KEPT long promoted(const long *a, long b) { USE(*a + b); return b; }",
        "static long a; a = one; USE(promoted(&a, one + 4))",
        "(a=ADDRESS, b=5) = 5",
    ),
    (
        "KEPT int unused(int a, int b) { USE(b); return b; }",
        "unused(one + 40, one + 41)",
        "(a=41, b=42) = 42",
    ),
    (
        "KEPT int overwritten(int a, int b) { a = b; USE(a); return a; }",
        "overwritten(one + 50, one + 51)",
        "(a=51, b=52) = 52",
    ),
    (
        "KEPT __attribute__((ms_abi)) int foreign(int a, int b) { USE(a); USE(b); return b; }",
        "foreign(one + 60, one + 61)",
        "(a=61, b=62) = 62",
    ),
]
CXX_CALLS = [
    (
        "struct box { long v; KEPT box(long a); KEPT long get(const long &a, int b) const; };"
        "box::box(long a) : v(a) {}"
        "long box::get(const long &a, int b) const { USE(&a); return v + b; }",
        "static long a; static box b(5); USE(b.get(a, 6))",
        "(this=ADDRESS, a=5)\n(this=ADDRESS, a=ADDRESS, b=6) = 11",
    ),
    (
        "struct root { long r; }; struct leaf : virtual root { KEPT leaf(long a); };"
        "leaf::leaf(long a) { USE(a); }",
        "static leaf l(7)",
        "(this=ADDRESS, a=7)",
    ),
]


def around(number, declaration, before):
    """A call with scalars on both sides of a type, enough of them to reach the stack."""
    name = f"T{number}"
    kinds = [*before, name, *["long", "double"] * 9]
    values = [f"{100 + i}{'.5' * (kind == 'double')}" for i, kind in enumerate(kinds)]
    parameters = ", ".join(f"{kind} p{i}" for i, kind in enumerate(kinds))
    uses = "".join(f"USE({'&' * (kind == name)}p{i});" for i, kind in enumerate(kinds))
    result = name if number % 3 == 0 else "void"
    uses += f"return t{number};" * (result == name)
    pairs = list(zip(kinds, values, strict=True))
    shown = (f"p{i}={'{...}' if kind == name else value}" for i, (kind, value) in enumerate(pairs))
    return (
        re.sub(r"T\b", name, declaration) + f"; {name} t{number};"
        f"KEPT {result} f{number}({parameters}) {{ {uses} }}",
        f"f{number}({', '.join(f't{number}' if kind == name else value for kind, value in pairs)})",
        f"({', '.join(shown)}){' = {...}' * (result == name)}",
    )


def calls_around(declarations, first=0):
    """With all registers free, with one of each kind left, and with an odd word on the stack."""
    one_left = ["long"] * (INTEGER_REGISTERS - 1) + ["double"] * 7
    starts = [[], one_left, ["long"] * (INTEGER_REGISTERS + 1)]
    # There, a pair of registers may have to begin with an even one.
    starts += for_cpu(x86_64=[], aarch64=[["long"] + ["double"] * 5])
    cases = itertools.product(declarations, starts)
    return [around(number, *case) for number, case in enumerate(cases, first)]


def needs_compiler(command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"needs {command.split()[0]}")


@pytest.fixture(scope="module")
def spy(tmp_path_factory):
    path = tmp_path_factory.mktemp("spy") / "spy.o"
    run("gcc", "-c", PROGRAMS / "entry_spy.c", "-o", path)
    return path


def shown_calls(command, calls, spy, directory):
    """The calls that the functions of the test receive, without those of special members."""
    needs_compiler(command)
    source = directory / ("calls.cc" if "++" in command else "calls.c")
    source.write_text(
        PRELUDE
        + "\n".join(call[0] for call in calls)
        + "\n__attribute__((no_instrument_function)) int main() {\n"
        + "".join(f"{{ {call[1]}; }}\n" for call in calls)
        + "}\n"
    )
    compiler, *options = command.split()
    program, code = directory / "calls", directory / "calls.o"
    spied = for_cpu(
        x86_64=["-pg", "-mfentry", "-fcf-protection=none"],
        aarch64=["-fpatchable-function-entry=1,1", "-mbranch-protection=none"],
    )
    run(compiler, "-g", "-w", *options, *spied, "-fno-pie", "-c", source, "-o", code)
    run(compiler, "-no-pie", code, spy, "-o", program)
    symbols = [line.split() for line in run("nm", "--defined-only", program).stdout.splitlines()]
    special = {
        int(at, 16)
        for at, _, name in symbols
        if re.match(r"_ZN\d+U?T\d|_GLOBAL|_ZL?\d+__", name) or "__cxx" in name
    }
    lines = [
        line for line in run(program).stdout.splitlines() if int(line.split()[1], 16) not in special
    ]
    return run(SIGNATURES, program, input="\n".join([*lines, ""]).encode()).stdout.splitlines()


def is_shown_as(line, expected, may_be_unknown):
    pattern = re.escape(expected)
    if may_be_unknown:
        pattern = re.sub(r"(=(?:\\ )?)('\w'|\w+(?:\\\.\d+)?)", r"\1(\2|\\?)", pattern)
    return re.fullmatch(pattern.replace("ADDRESS", "0x4[0-9a-f]{5}"), line)


def check(shown, certain, doubtful):
    """A value of a doubtful call may be unknown, but no value may be wrong."""
    expected = [(line, call) for call in certain + doubtful for line in call[2].splitlines()]
    wrong = [
        f"{call[0]}\n{line}"
        for line, (text, call) in zip(shown, expected, strict=True)
        if not is_shown_as(line, text, call in doubtful)
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("command", ["gcc -O0 -gdwarf-4", "gcc -O2", "clang -O0", "clang -O2"])
def test_c_calls_show_the_values_that_were_passed(command, spy, tmp_path):
    certain = [*C_CALLS, OLD_STYLE, *calls_around(C_TYPES)]
    doubtful = CHANGED_CALLS + calls_around(DISPUTED_TYPES, 300)
    if (CPU, command) == ("aarch64", "clang -O2"):
        # Its DWARF gives a promoted argument no place until that has been converted.
        certain.remove(OLD_STYLE)
        doubtful.append(OLD_STYLE)
    check(shown_calls(command, certain + doubtful, spy, tmp_path), certain, doubtful)


@pytest.mark.parametrize(
    "command",
    [
        "g++ -O0",
        "g++ -O2 -fdebug-types-section",
        "clang++ -O0 -fstandalone-debug",
        "clang++ -O2 -gdwarf-4 -fstandalone-debug",
    ],
)
def test_cxx_calls_show_the_values_that_were_passed(command, spy, tmp_path):
    certain = C_CALLS + CXX_CALLS + calls_around(CXX_TYPES)
    check(shown_calls(command, certain, spy, tmp_path), certain, [])


def test_a_clone_shows_the_parameters_that_it_still_takes(spy, tmp_path):
    assert shown_calls("gcc -O2", CHANGED_CALLS[:1], spy, tmp_path) == ["(a=?, b=?, c=9) = ?"]


def test_a_parameter_that_clang_leaves_out_does_not_shift_the_rest(spy, tmp_path):
    call = ("struct T0 { ~T0() {} }; int f(T0 a, int b) { return b; }", "f(T0(), 2)")
    (shown,) = shown_calls("clang++", [call], spy, tmp_path)
    assert shown in ("(b=?) = 2", "(a={...}, b=2) = 2")


def test_unnamed_parameters_are_numbered(spy, tmp_path):
    call = ("int f(int, int b, long) { return b; }", "f(1, 2, 3)")
    assert shown_calls("g++", [call], spy, tmp_path) == ["(arg1=1, b=2, arg3=3) = 2"]


def test_debug_information_without_types_gives_no_signature(spy, tmp_path):
    assert shown_calls("gcc -g1", C_CALLS[:1], spy, tmp_path) == ["none"]


LOCKS = """
#include <array>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <pthread.h>
#include <semaphore.h>
struct empty { };
struct base { long count; std::mutex guard; };
struct mutex { long owner; pthread_mutex_t inner; };
typedef pthread_rwlock_t latch;
struct { int id; struct { long hits; latch lock; } stats[5]; sem_t grid[2][3];
         union { char pad[64]; pthread_cond_t ready; }; mutex own; } server;
namespace app { struct Pool : empty, base { static Pool instance; std::condition_variable idle;
                                            std::array<std::recursive_mutex, 4> shards; };
                Pool Pool::instance; }
extern "C" void *local() { static pthread_mutex_t once; return &once; }
#define SHOW(x) printf("%p %s\\n", (void *)&x, #x)
int main() {
    SHOW(server.stats[3].lock); SHOW(server.grid[1][2]); SHOW(server.ready); SHOW(server.own.inner);
    SHOW(server.id); SHOW(app::Pool::instance.guard); SHOW(app::Pool::instance.idle);
    SHOW(app::Pool::instance.shards[2]);
    printf("%p local::once\\n0x10 none\\n", local());
}
"""


def named_locks(command, directory):
    needs_compiler(command)
    source, program = directory / "locks.cc", directory / "locks"
    source.write_text(LOCKS)
    run(*command.split(), "-no-pie", source, "-o", program)
    addresses, names = zip(
        *(line.split() for line in run(program).stdout.splitlines()), strict=True
    )
    asked = "".join(f"variable {address}\n" for address in addresses).encode()
    return list(names), run(SIGNATURES, program, input=asked).stdout.splitlines()


@pytest.mark.parametrize("command", ["g++ -g -O2 -flto", "clang++ -g"])
def test_a_lock_is_named_as_its_source_names_it(command, tmp_path):
    names, ours = named_locks(command, tmp_path)
    assert ours == names


def test_without_dwarf_a_lock_is_named_by_its_offset(tmp_path):
    _, ours = named_locks("g++", tmp_path)
    assert (ours[0], ours[4]) == (f"server+{8 + 3 * (8 + 56) + 8:#x}", "server")
