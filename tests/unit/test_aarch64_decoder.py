"""The aarch64 decoder, against objdump, on all the code of two real libraries."""

import re

import pytest
from support.commands import run
from support.cpus import MACHINE
from support.places import BUILD

if MACHINE != "aarch64":
    pytest.skip("this decoder is for aarch64; .ci/aarch64 tests it", allow_module_level=True)

NEXT, CALL, JUMP, BRANCH, END = range(5)
LINE = re.compile(r"^ *([0-9a-f]+):\t([0-9a-f]{8}) \t([a-z]\S*)\t?([^/\n]*)", re.MULTILINE)
REGISTER = re.compile(r"(?<![\w#])(?:[wx](\d+)|w?sp)\b")
WRITES_NOTHING = r"st(?!l?x)|cm[pn]|ccm|tst|[ct]bn?z|b\.|br|blr|ret|msr|prf|dc|ic|sys"
ALSO_READS = r"movk|bf|cas"


@pytest.fixture(scope="module", params=["libc.so.6", "libstdc++.so.6"])
def instructions(request):
    """Each different word: its name and operands by objdump, and then the decoder's figures."""
    library = run("gcc", f"-print-file-name={request.param}").stdout.strip()
    listed = {found[1]: found for found in LINE.findall(run("objdump", "-d", library).stdout)}
    lines = "".join(f"{address} {word}\n" for address, word, _, _ in listed.values())
    answers = run(BUILD / "tests/support/decode_aarch64", input=lines.encode()).stdout.splitlines()
    assert len(answers) == len(listed) > 50000
    return [
        (name, operands.strip(), *(int(figure, 16) for figure in answer.split()))
        for (_, _, name, operands), answer in zip(listed.values(), answers)
    ]


def flow_of(name):
    kinds = {CALL: "blr?", JUMP: "br?", BRANCH: r"b\..*|[ct]bn?z", END: "ret.*|brk|udf|hlt"}
    return next((flow for flow, pattern in kinds.items() if re.fullmatch(pattern, name)), NEXT)


def mask(operands):
    return sum({1 << int(number or 31) for number in REGISTER.findall(operands)})


def test_each_has_objdumps_flow_and_target(instructions):
    for name, operands, decodes, flow, target, *_ in instructions:
        address = re.search(r"([0-9a-f]+) <", operands)
        expected = 1, flow_of(name), int(address[1], 16) if address else 0
        assert (decodes, flow, target) == expected, (name, operands)


def test_each_uses_the_registers_that_objdump_shows(instructions):
    for name, operands, _, _, _, read, written, _ in instructions:
        operands = re.sub(r"[0-9a-f]+ <.*", "", operands) or ("x30" if name == "ret" else "")
        if re.search(
            r"\b[zp]\d|^(cnt|inc|dec)[bhwd]|^(swp|cas|ld(add|clr|eor|set)|ldg|stz?2?g)",
            f"{name} {operands}",
        ):
            continue
        outputs = 0 if re.match(WRITES_NOTHING, name) else 2 if re.match("lda?x?p", name) else 1
        parts = operands.split(",")
        targets, sources = mask(",".join(parts[:outputs])), mask(",".join(parts[outputs:]))
        base = re.search(r"\[(\w+)[^]]*(\]!|\], )", operands)
        assert written == targets | (mask(base[1]) if base else 0), (name, operands)
        assert read == sources | (targets if re.match(ALSO_READS, name) else 0), (name, operands)


def test_each_makes_the_frame_that_objdump_shows(instructions):
    for name, operands, *_, frame_bytes in instructions:
        pushes = re.search(r"\[sp, #-(\d+)\]!", operands)
        subtracts = name == "sub" and re.fullmatch(r"sp, sp, #(\w+)(, lsl #12)?", operands)
        expected = int(pushes[1]) if pushes else 0
        if subtracts:
            expected = int(subtracts[1], 16) << (12 if subtracts[2] else 0)
        assert frame_bytes == expected, (name, operands)
