"""Exports the page of /export:html, and reads it as data or uses it in Chromium."""

import json
from html.parser import HTMLParser
from pathlib import Path

from .commands import run
from .traces import assemble

TIMES = [
    f"{clock} {side} Time"
    for clock in ("Application", "Elapsed")
    for side in ("Inclusive", "Exclusive")
]

HOSTILE_NAMES = [
    "</script><script>window.broken=1</script>",
    "<!--<script>",
    "<img src=x onerror='window.broken=1'>",
    "say \"hi\" \\ & 'bye' ${x} `y`",
    "@SCRIPT@",
    "__proto__",
    "日本語 #a=b&c%zz",
]


def export_page(*words, status=0, **options):
    run("vsperfreport", *words, "/export:html", "/output:page.html", status=status, **options)
    return Path("page.html").resolve()


def quoted(text):
    data = text if isinstance(text, bytes) else text.encode()
    return '"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'


def hostile_trace(names):
    """Each name is that of a function, a file, a thread and a mark. Later ones take less time."""
    lines = ["vsp", f"property key=command value={quoted(names[0])}", "module id=1 path=/app"]
    lines.append(f"process id=1 pid=1 path={quoted(names[1])}")
    for n, name in enumerate(map(quoted, names), 1):
        lines += [
            f"function id={n} module=1 address={n} name={name} file={name} line=1",
            f"thread id={n} process=1 tid={n} kernel-name={name}",
            f"mark time={10 * n} marker={n} text={name}",
            f"events thread={n}\n0 enter {n}\n{1000 - 10 * n} exit",
        ]
    return assemble("\n".join([*lines, "process-end process=1 time=1000 ending=exited", "end\n"]))


def idle_trace():
    """One thread works for 1000 ns, and two wait for 9000 ns each."""
    lines = ["vsp", "process id=1 pid=1 path=/app", "function id=1 name=work"]
    lines += ["function id=2 name=nap", "thread id=1 process=1 tid=1 kernel-name=app"]
    lines += ["events thread=1\n0 enter 1\n1000 exit"]
    for n in 2, 3:
        lines.append(f"thread id={n} process=1 tid={n} kernel-name=app")
        lines.append(f"events thread={n}\n0 enter 2\n9000 offcpu 9000\n9000 exit")
    return assemble("\n".join([*lines, "end time=10000\n"]))


class PageData(HTMLParser):
    """The JSON in a page: its report, and its blocks by their ids."""

    def __init__(self, path):
        super().__init__()
        self.report, self.blocks, self.attributes = {}, {}, {}
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.attributes = dict(attrs)

    def handle_endtag(self, tag):
        self.attributes = {}

    def handle_data(self, data):
        if self.attributes.get("class") == "report":
            self.report.update(json.loads(data))
        elif self.attributes.get("type") == "application/json":
            self.blocks[self.attributes["id"]] = json.loads(data)

    def name(self, frame):
        return self.report["frames"][frame]["name"]

    def paths(self, listing):
        """The rows of a tree as {"app>main>f": (calls, values, more)}."""
        found, stack = {}, []
        for frame, level, _, _, _, calls, values, more in listing["rows"]:
            assert level <= len(stack)
            stack[level:] = [self.name(frame)]
            found[">".join(stack)] = (calls, values, more)
        return found


class OpenPage:
    """A page in Chromium, used with real clicks and keys."""

    def __init__(self, browser, path, state=""):
        self.browser, self.url = browser, path.as_uri()
        browser.open(f"{self.url}#{state}")
        browser.call("Log.enable")
        browser.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        """Nothing may have gone wrong, and nothing may have been fetched."""
        seen = self.browser.seen
        assert not self.browser.evaluate("window.broken")
        assert not seen("Runtime.exceptionThrown") + seen("Runtime.consoleAPICalled")
        assert not seen("Log.entryAdded")
        requests = {event["request"]["url"] for event in seen("Network.requestWillBeSent")}
        assert requests - {"data:,"} == {self.url}
        self.browser.close_page()

    def each(self, selector, expression):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.browser.evaluate(f"{found}.map(element => {expression})")

    def texts(self, selector):
        return self.each(selector, "element.textContent")

    def rows(self, within="main"):
        """The first table there, as a dictionary for each row."""
        cells = "[...element.rows].map(row => [...row.cells].map(cell => cell.textContent))"
        headings, *rows = self.each(f"{within} table", cells)[0]
        return [dict(zip(headings, row)) for row in rows]

    def column(self, heading, within="main"):
        return [row[heading] for row in self.rows(within)]

    def frames(self):
        """Each frame of the flame graph, with its part of the width."""
        width = "element.getBoundingClientRect().width / element.parentNode.clientWidth"
        return dict(self.each(".frame", f"[element.ariaLabel, +({width}).toFixed(3)]"))

    def click(self, selector, text=""):
        self.browser.click(
            *self.browser.evaluate(f"""{{
                const element = [...document.querySelectorAll({json.dumps(selector)})]
                    .find(each => each.textContent.includes({json.dumps(text)}));
                element.scrollIntoView({{block: 'center'}});
                const box = element.getClientRects()[0];
                [box.x + box.width / 2, box.y + box.height / 2]}}""")
        )

    def press(self, *keys):
        codes = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowUp": 38, "ArrowDown": 40}
        for key in keys:
            text = "\r" if key == "Enter" else key * (len(key) == 1)
            event = {"key": key, "windowsVirtualKeyCode": codes.get(key, 0)}
            self.browser.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.browser.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def travel(self, steps):
        """Go back or forward, and wait until the page has been drawn."""
        self.browser.evaluate(
            f"new Promise(done => {{ addEventListener('hashchange', done); history.go({steps}) }})"
        )

    def state(self):
        return self.browser.evaluate("location.hash.slice(1)")

    def focused(self):
        return self.browser.evaluate("document.activeElement.textContent")
