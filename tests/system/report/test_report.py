"""vsperfreport's formats, files and errors."""

import csv
import io
import os
import pty
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support.commands import run
from support.reference import random_trace
from support.reports import MEASURES, SAMPLED, Trace, table, width, xml_report
from support.traces import assemble, fixture_trace


def test_csv_is_written_byte_for_byte_as_visual_studio_lays_it_out():
    run("vsperfreport", fixture_trace("arithmetic"), "/summary:function,calltree")
    functions = Path("arithmetic_FunctionSummary.csv").read_bytes().decode().split("\r\n")
    tree = Path("arithmetic_CallTreeSummary.csv").read_bytes().decode().split("\r\n")
    assert functions[0] == (
        f"Function Name,{MEASURES}Source File,Function Line Number,Function Address,"
        f"Module Name,Module Path,Process Name,Process ID,{SAMPLED}Aliases,"
    )
    assert tree[0] == (
        f"Level,Function Name,{MEASURES}Source File,Function Line Number,Module Name,"
        f"Module Path,Function Address,Process Name,Process ID,{SAMPLED}Inlined,"
    )
    assert functions[3:] == [
        '"fib",325,325,325,325,22.46,22.46,31.04,31.04,5,5,29,162,296,29,108,247,29,162,296,'
        '29,108,247,3,"app.c",20,0x0001000000002A00,"app","/bin/app","app",100,,,,,,,',
        "",
    ]
    assert tree[1].startswith('0,"app",1447,0,1047,0,100.00,0.00,100.00,0.00,53,0,')
    assert tree[1].endswith(',0,"",0,"","",0x0000000000000000,"app",100,,,,,,,')


EVERY_TABLE = [
    "Function",
    "CallTree",
    "CallerCallee",
    "Module",
    "Process",
    "Thread",
    "Marks",
    "Header",
]


def attribute_for(heading):
    fixed = {
        "Number of Calls": "NumCalls",
        "Function Line Number": "LineNumber",
        "Process ID": "PID",
    }
    heading = re.sub(r"(Elapsed|Application) (\w+clusive)", r"\2 \1", fixed.get(heading, heading))
    return re.sub("^Time | ", "", heading).replace("%", "Percent")


def test_xml_is_valid_and_holds_what_the_csv_does():
    path, options = assemble(random_trace(3).text), ("/startmark:1", "/endmark:2")
    root = xml_report(path, *options)
    assert (root.tag, root.get("TimeUnit"), root.get("Complete")) == (
        "PerformanceReport",
        "ns",
        "true",
    )
    empty = [*SAMPLED.split(","), "Inlined", "Aliases"]
    for name, rows in ("function", "FunctionSummary/Function"), ("calltree", "*/CallTree"):
        expected = [
            {attribute_for(heading): row[heading] for heading in row if heading not in empty}
            for row in table(path, name, *options)
        ]
        found = [row.attrib for row in root.findall(rows)]
        for row in found if name == "function" else []:
            for percentile in 50, 90, 99:
                del row[f"P{percentile}InclusiveElapsedTime"]
        assert expected and found == expected


def test_hostile_text_stays_text():
    path = fixture_trace("hostile")
    second = '<b>&amp;"]]>,\\x01\\x00\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xef\\xbf\\xbe'
    rows = table(path, "calltree")
    assert [row["Function Name"] for row in rows[:3]] == [
        "'@SUM(A1)",
        "'=cmd|' /C calc'!A0",
        second,
    ]
    assert rows[1]["Source File"] == "line\r\nbreak\ttab"
    assert rows[1]["Module Path"] == '/a,"b"/=lib<&>.so'

    nodes = xml_report(path).findall("*/CallTree")
    assert [node.get("FunctionName") for node in nodes[1:3]] == ["=cmd|' /C calc'!A0", second]
    assert nodes[1].get("SourceFile") == "line\r\nbreak\ttab"

    mark = "two\nlines \\x1b[1m\u202e"
    assert table(path, "mark")[0]["Mark Name"] == mark
    assert table(path, "thread", "/bymark")[0]["Slice"] == f'start -> 1 "{mark}"'
    root = xml_report(path, "/summary", "/calltrace", "/bymark")
    assert root.find("*/Mark").get("MarkName") == root.find("*/Event[@Type='Mark']").get("MarkName")
    assert root.find("*/Mark").get("MarkName") == mark
    for file in run("vsperfreport", path, "/summary:all", "/calltrace").stdout.split():
        text = Path(file).read_bytes().decode()
        header, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
        assert rows and all(len(row) == len(header) for row in rows) and "\x1b" not in text
        assert not [cell for row in rows for cell in row if cell.startswith(("=", "@"))]

    for command in (
        ["vsperfreport", path],
        ["vsperfreport", path, "/startmark:9"],
        ["vsperfreport", path, "/summary:function"],
        ["vsptool", "info", path],
        ["vsptool", "dump", path],
    ):
        done = run(*command, status=None)
        assert all(c == "\n" or c.isprintable() for c in done.stdout + done.stderr), command


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_the_summary_fits_in_80_columns_in_any_locale(locale):
    text = run("vsperfreport", fixture_trace("hostile"), env={"LC_ALL": locale}).stdout
    assert max(map(width, text.splitlines())) == 80
    assert text.isascii() == (locale == "C")
    assert " std::vector::push_back " in text


def test_the_summary_shows_the_run_the_hot_path_the_waits_and_the_phases():
    summary = Trace(fixture_trace("arithmetic")).summary("/summary")
    for phrase in (
        "Command ./app --fast Run 2.00 us; exited with status 0",
        "Calls 5 of 3 functions, in 1 process and 1 thread",
        "1.05 us on the CPU, 400 ns blocked or preempted",
        "53 ns of overhead was subtracted",
        "main 1 1.05 us 100.0% ██████████ fib x2 3 325 ns 31.0%",
        "Most time on the CPU calls own time share main 1 623 ns 59.5%",
        "Most time waiting calls own time share wait 1 400 ns 100.0%",
        '1 "load" → 2 0 60 ns 300 ns wait',
    ):
        assert phrase in summary


def on_terminal(*command, **variables):
    outer, inner = pty.openpty()
    run(*command, stdout=inner, env={"TERM": "xterm", **variables})
    # A terminal passes its output on in pieces, so one read may get only the first.
    os.write(inner, b"\0")
    data = b""
    while not data.endswith(b"\0"):
        data += os.read(outer, 1 << 16)
    text = data[:-1].decode()
    os.close(outer)
    os.close(inner)
    return text.replace("\r\n", "\n")


def test_colour_is_only_for_a_terminal_that_wants_it():
    command = ("vsperfreport", fixture_trace("arithmetic"))
    plain, coloured = run(*command).stdout, on_terminal(*command)
    assert "\033" not in plain and "\033[32m█" in coloured
    assert re.sub(r"\033\[\d+m", "", coloured) == plain
    assert on_terminal(*command, NO_COLOR="1") == on_terminal(*command, TERM="dumb") == plain


@pytest.mark.parametrize(
    "options, files",
    [
        ("/summary:all", " ".join(f"arithmetic_{name}Summary.csv" for name in EVERY_TABLE)),
        ("/summary /xml", "arithmetic_Summary.xml"),
        ("-XML --Summary=CallTree", "arithmetic_CallTreeSummary.xml"),
        ("/summary /output:pre", "pre_FunctionSummary.csv"),
        ("/summary /output:old", "old/arithmetic_FunctionSummary.csv"),
        ("/summary:calltree /output:new/", "new/arithmetic_CallTreeSummary.csv"),
        ("/summary /output:A%41.csv /packsymbols", "A%41.csv"),
        ("/summary:all /output:A%41.xml", "A%41.xml"),
    ],
)
def test_tables_go_where_output_says_and_their_paths_are_printed(options, files):
    path = fixture_trace("arithmetic")
    os.mkdir("old")
    assert run("vsperfreport", *options.split(), path.resolve()).stdout.split() == files.split()
    assert {str(p) for p in Path().rglob("*") if p.is_file()} == {str(path), *files.split()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_options_come_from_a_file_as_editors_save_it(encoding):
    path = fixture_trace("arithmetic")
    text = '\r\n # a comment\r\n  /summary:function \r\n\r\n/startmark:"load"\r\n'
    text += "/output:'-'"
    Path("options").write_bytes(text.encode(encoding))
    direct = run("vsperfreport", path, "/summary:function", "/startmark:load", "/output:-")
    assert run("vsperfreport", path, "@options").stdout == direct.stdout


@pytest.mark.parametrize(
    "options, message",
    [
        ("/sumary", "did you mean /summary"),
        ("--frobnicate", "unknown option --frobnicate"),
        ("/frobnicate", "unknown option /frobnicate"),
        ("/summary:functions", "the tables are function, calltree, callercallee, module,"),
        ("/startmark", "write /startmark:mark"),
        ("/filterfile:x", "@file"),
        ("@missing", "cannot read options from missing"),
        ("/summary:all /output:one.csv", "cannot share one file"),
        ("/summary:all /output:-", "cannot share one file"),
        ("/xml /output:one.csv", "end the name in .xml"),
        ("/xml /output:missing/one.xml", "cannot write missing/one.xml: No such file"),
        ("/xml /output:/dev/full", "No space left"),
    ],
)
def test_a_wrong_command_line_is_exit_2_with_the_cause(options, message):
    done = run("vsperfreport", fixture_trace("arithmetic"), *options.split(), status=2)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1
    assert os.listdir() == ["arithmetic.vsp"]


@pytest.mark.parametrize("name", ["out.csv", "out.xml"])
def test_a_failed_write_leaves_the_earlier_file_as_it_was(name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    path = assemble(random_trace(1).text)
    Path(name).write_text("earlier")
    command = ("vsperfreport", path, "/summary:calltree", f"/output:{name}")
    assert "File too large" in run(*command, status=2, preexec_fn=limit).stderr
    assert sorted(os.listdir()) == ["in.vsp", name] and Path(name).read_text() == "earlier"


def test_no_program_prints_the_control_characters_of_a_path():
    odd = "\x1b]0;title\x07\x9b\u202e\r\n"
    shown = r"\x1b]0;title\x07\xc2\x9b\xe2\x80\xae\x0d\x0a"
    os.mkdir(odd)
    path = fixture_trace("server").rename(f"{odd}/{odd}.vsp")
    Path(f"{odd}.vsp").write_bytes(path.read_bytes()[:-30])
    Path(f"{odd}.xml").write_text('<Budgets><Budget Function="main" MaxCalls="0"/></Budgets>')
    assert run("vsperfreport", path, "/summaryfile").stdout == f"{shown}.vsps\n"
    for command in (
        "vsperfreport {0}/{0}.vsp /summary:all /calltrace /output:{0}/",
        "vsperfreport {0}/{0}.vsp /export:folded",
        "vsperfreport {0}/{0}.vsp /budget:{0}.xml /baseline:{0}.vsps /junit:{0}.j /markdown:{0}.md",
        "vsperfreport {0}.vsp /debugsympath /symbolpath:{0}",
        "vsperfreport {0}.vsp {0}.vsps /diff",
        "vsperfreport {0}.vsp {0}.vsps /diff /xml",
        "vsperfreport @{0}",
        "vsptool validate {0}.vsp {0}.vsps {0}",
        "vsptool info {0}.vsp",
        "vsptool recover {0}.vsp",
        "vsptool pack {0}.vsps",
        "vsptool assemble {0}.xml",
        "vsperf /output:{0}/new.vsp true",
        "vsinstr {0}.xml",
    ):
        done = run(*(word.format(odd) for word in command.split()), status=None)
        text = done.stdout + done.stderr
        assert shown in text and not re.findall("[\x1b\x07\x9b\u202e\r]", text), command


def test_a_script_gets_a_written_path_as_it_is_in_any_locale():
    path = fixture_trace("server").rename("caf\xe9 日本.vsp")
    done = run("vsperfreport", path, "/summaryfile", env={"LC_ALL": "C"})
    assert done.stdout == "caf\xe9 日本.vsps\n"


def test_a_full_standard_output_is_exit_2_and_a_closed_pipe_is_quiet():
    path = fixture_trace("arithmetic")
    with open("/dev/full", "w") as full:
        assert "No space left" in run("vsperfreport", path, stdout=full, status=2).stderr
    with subprocess.Popen(["true"], stdin=subprocess.PIPE) as gone:
        gone.wait()
        assert not run("vsperfreport", path, stdout=gone.stdin, status=-signal.SIGPIPE).stderr


@pytest.mark.parametrize("command", ["vsperfreport", "vsptool info", "vsptool dump"])
@pytest.mark.parametrize(
    "content, message",
    [
        (None, "No such file"),
        (b"", "the file is empty"),
        (b"MIKE" + bytes(100), "Microsoft's own .vsp, which is another format"),
        (b"PK\3\4" + bytes(100), "Microsoft's .vspx, which is another format"),
        (b"\x7fELF" + bytes(100), "a program, not a trace"),
        (b"hello\n", "not a .vsp file"),
        (b"\x89VSP\r\n\x1a\n\1", "truncated within its header"),
    ],
)
def test_a_file_that_cannot_be_read_is_exit_2_with_the_cause(command, content, message):
    if content is not None:
        Path("x.vsp").write_bytes(content)
    done = run(*command.split(), "x.vsp", status=2)
    assert "x.vsp: " in done.stderr and message in done.stderr and not done.stdout


def test_a_truncated_file_is_reported_on_as_far_as_it_goes():
    path = assemble(random_trace(1).text)
    whole = sum(Trace(path).functions().values())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    trace = Trace(path, status=3)
    assert 0 < sum(trace.functions().values()) < whole
    assert "truncated" in trace.summary()
    root = xml_report(path, status=3)
    assert root.get("Complete") == "false" and "truncated" in root.find("*/Warning").get("Text")
