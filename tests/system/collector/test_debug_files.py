"""Debug information that is compressed, or that lies on a debuginfod server."""

import http.server
import os
import re
import threading
from pathlib import Path

import pytest
from support.commands import run
from support.markers import needs_hidden_probes
from support.places import PROGRAMS
from support.recordings import record
from support.reports import Trace
from support.samples import build

COUNT, SAMPLE = (pytest.param(mode, marks=needs_hidden_probes) for mode in ("count", "sample"))
SOURCE = PROGRAMS / "twins.c"
LINES = SOURCE.read_text().splitlines()
LATE_TWIN = (str(SOURCE), LINES.index("TWIN(late_twin)") + 1)


@pytest.fixture
def program():
    return build("twins.c", "clang -O1", "-g3")


def place_of_late_twin(trace):
    rows = [row for row in trace.table("function") if row["Function Name"] == "late_twin"]
    return rows and (rows[0]["Source File"], int(rows[0]["Function Line Number"]))


def sampled_lines(trace):
    rows = [row for row in trace.table("line") if row["Function Name"] == "late_twin"]
    return {(row["Source File"], int(row["Source Line Begin"] or 0)) for row in rows} - {("", 0)}


def compress(program, *options):
    run("objcopy", "--compress-debug-sections=zstd", *options, program, "packed")
    assert "ZSTD" in run("readelf", "-tW", "packed").stdout


@pytest.mark.parametrize("mode", ["trace", SAMPLE])
@pytest.mark.parametrize("is_separate", [False, True])
def test_sections_that_zstd_compressed_give_their_lines(program, is_separate, mode):
    compress(program, *["--only-keep-debug"] * is_separate)
    if is_separate:
        run("objcopy", "--strip-all", "--add-gnu-debuglink=packed", program, "bare")
    trace = record("./bare" if is_separate else "./packed", options=[f"/mode:{mode}"])
    assert place_of_late_twin(trace) == LATE_TWIN
    assert mode == "trace" or sampled_lines(trace) == {LATE_TWIN}


@needs_hidden_probes
def test_samples_are_unwound_by_a_debug_frame_that_zstd_compressed():
    source = "".join(f"int f{n}(int x) {{ return f{n - 1}(x) + 1; }}\n" for n in range(1, 40))
    source = "int f0(volatile int x) { while (x) x--; return 0; }\n" + source
    source += "int main(void) { return f39(40000000) != 39; }"
    flags = ["-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fomit-frame-pointer"]
    run("gcc", *flags, "-xc", "-", "-o", "deep", input=source.encode())
    compress("deep")
    assert re.search(r"\.debug_frame .* C ", run("readelf", "-SW", "packed").stdout)
    record("./packed", options=["/mode:sample"])
    stacks = run("vsperfreport", "out.vsp", "/export:folded", "/output:-").stdout
    assert ";".join(["main", *(f"f{n}" for n in range(39, -1, -1))]) in stacks


@pytest.mark.parametrize(
    "offset, byte, words",
    [(0, 9, "neither zlib nor zstd"), (15, 1, "is damaged"), (24, 0, "is damaged")],
    ids=["method", "size", "stream"],
)
def test_a_section_that_cannot_be_decompressed_gets_a_warning(program, offset, byte, words):
    compress(program)
    sections = run("readelf", "-SW", "packed").stdout
    start = re.search(r"\.debug_info +PROGBITS +\w+ (\w+) \w+ \w+ +C", sections)[1]
    with open("packed", "r+b") as file:
        file.seek(int(start, 16) + offset)
        file.write(bytes([byte]))
    trace = record("./packed")
    assert trace.functions()["late_twin"] == 100
    assert re.search(f"may be missing, since its debug information .*{words}", trace.summary())


class Server(http.server.HTTPServer):
    """Serves one debug file on loopback, and notes what it is asked."""

    def __init__(self, program):
        super().__init__(("127.0.0.1", 0), Handler)
        build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
        self.path = f"/buildid/{build_id}/debuginfo"
        self.data = Path(program).read_bytes()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.had_ended = [], []


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.had_ended.append(os.path.exists("ended"))
        is_known = self.path == self.server.path
        self.send_response(200 if is_known else 404)
        self.send_header("Content-Length", str(len(self.server.data) * is_known))
        self.end_headers()
        self.wfile.write(self.server.data * is_known)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(program, monkeypatch):
    run("strip", "-o", "bare", program)
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", os.path.abspath("fetched"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server(program) as served:
        thread = threading.Thread(target=served.serve_forever, args=[0.01])
        thread.start()
        yield served
        served.shutdown()
        thread.join()


@pytest.mark.parametrize("mode", ["trace", COUNT, SAMPLE])
def test_a_recording_fetches_its_names_once_the_program_has_ended(server, mode):
    command = ["sh", "-c", "./bare && sleep 0.6 && : >ended"]
    env = {"DEBUGINFOD_URLS": server.url}
    run("vsperf", "/output:out.vsp", f"/mode:{mode}", *command, env=env)
    assert server.asked.count(server.path) == 1 and all(server.had_ended)
    trace = Trace()
    assert place_of_late_twin(trace) == LATE_TWIN
    assert "bare is stripped" not in trace.summary()
    assert mode != "sample" or sampled_lines(trace) == {LATE_TWIN}


def test_a_report_fetches_only_when_servers_are_named(server, monkeypatch):
    assert not place_of_late_twin(record("./bare")) and not server.asked
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    assert place_of_late_twin(Trace()) == LATE_TWIN
    assert server.asked == [server.path]

    assert record("./bare", options=["/include:late_twin"]).functions() == {"late_twin": 100}
    assert server.asked == [server.path]


def test_pack_keeps_fetched_names_for_good(server):
    record("./bare")
    run("vsptool", "pack", "out.vsp", env={"DEBUGINFOD_URLS": server.url})
    assert place_of_late_twin(Trace("out.packed.vsp")) == LATE_TWIN


def test_no_server_is_asked_about_a_program_that_has_its_sources(server, program, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    assert place_of_late_twin(record(program)) == LATE_TWIN and not server.asked


def test_a_served_file_of_another_build_gives_no_names(server, monkeypatch):
    server.data = build("twins.c", "gcc -O2").read_bytes()
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    trace = record("./bare")
    assert server.asked and all(name.startswith("bare+0x") for name in trace.functions())


def test_a_library_that_cannot_be_loaded_is_named(server):
    record("./bare")
    Path("libdebuginfod.so.1").write_text("no library")
    env = {"DEBUGINFOD_URLS": server.url, "LD_LIBRARY_PATH": os.getcwd()}
    said = run("vsperfreport", "out.vsp", env=env).stderr
    assert "DEBUGINFOD_URLS: libdebuginfod.so.1 is not installed" in said
