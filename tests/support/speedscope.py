"""Gives a file to speedscope, in Chromium, and reads back the profiles that it saves."""

import json
import re
from collections import Counter

from .places import SOURCE

PAGE = SOURCE / "build" / "speedscope" / "dist" / "release" / "index.html"
# speedscope imports nothing until it has a WebGL canvas.
WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]

PASTE_AND_SAVE = """async (text) => {
    const complaints = [];
    let saved;
    console.warn = console.log = window.alert = (...words) => complaints.push(words.join(" "));
    URL.createObjectURL = (blob) => ((saved = blob), "#");
    HTMLAnchorElement.prototype.click = () => {};
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    const failed = () => complaints.some((words) => /Failed|Unrecognized/.test(words));
    for (; !saved && !failed(); await new Promise((go) => setTimeout(go, 10)))
        window.dispatchEvent(new KeyboardEvent("keydown", { key: "s", ctrlKey: true }));
    return [complaints.filter((words) => !/^(Importing|Saving)/.test(words)), await saved?.text()];
}"""


def self_times(chromium, path):
    """For each thread, the microseconds of each stack, which is its names joined by >."""
    assert PAGE.exists(), "./bootstrap.sh deps installs speedscope"
    chromium.open(PAGE.as_uri())
    has_webgl = '!!document.querySelector("canvas")?.getContext("webgl")'
    assert chromium.evaluate(has_webgl)
    complaints, text = chromium.evaluate(f"({PASTE_AND_SAVE})({json.dumps(path.read_text())})")
    chromium.close_page()
    assert not complaints
    saved, threads = json.loads(text), {}
    # It puts an event's arguments after the name.
    names = [re.sub(r' \{"\w+":true\}$', "", frame["name"]) for frame in saved["shared"]["frames"]]
    for profile in saved["profiles"]:
        stack, times, before = [], threads.setdefault(profile["name"], Counter()), 0
        for event in profile["events"]:
            if stack:
                times[">".join(stack)] += event["at"] - before
            before = event["at"]
            stack = [*stack, names[event["frame"]]] if event["type"] == "O" else stack[:-1]
    return threads
