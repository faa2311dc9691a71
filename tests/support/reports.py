"""Reads a trace through vsperfreport and vsptool."""

import csv
import io
import os
import re
import unicodedata
import xml.etree.ElementTree as ElementTree
from collections import Counter
from pathlib import Path

from .commands import run
from .places import installed

MEASURES = (
    "Elapsed Inclusive Time,Elapsed Exclusive Time,Application Inclusive Time,"
    "Application Exclusive Time,Elapsed Inclusive Time %,Elapsed Exclusive Time %,"
    "Application Inclusive Time %,Application Exclusive Time %,Time Inclusive Probe Overhead,"
    "Time Exclusive Probe Overhead,Min Elapsed Inclusive Time,Avg Elapsed Inclusive Time,"
    "Max Elapsed Inclusive Time,Min Elapsed Exclusive Time,Avg Elapsed Exclusive Time,"
    "Max Elapsed Exclusive Time,Min Application Inclusive Time,Avg Application Inclusive Time,"
    "Max Application Inclusive Time,Min Application Exclusive Time,"
    "Avg Application Exclusive Time,Max Application Exclusive Time,Number of Calls,"
)
SAMPLED = (
    "Inclusive Samples,Exclusive Samples,Inclusive Samples %,Exclusive Samples %,"
    "Ready Exclusive Time,"
)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def table(trace, name, *options, status=0):
    done = run("vsperfreport", trace, f"/summary:{name}", "/output:-", *options, status=status)
    return rows_of(done.stdout)


class Trace:
    def __init__(self, path="out.vsp", run_result=None, status=0):
        self.path, self.run, self.status = path, run_result, status
        self._outputs = {}
        if status == 0:
            run("vsptool", "validate", path)

    def _output(self, *command):
        """What a command prints about this file. It runs again only if the file has changed."""
        info = os.stat(self.path)
        key = (command, info.st_ino, info.st_size, info.st_mtime_ns)
        if key not in self._outputs:
            self._outputs[key] = run(*command, status=self.status).stdout
        return self._outputs[key]

    def table(self, name, *options):
        words = (self.path, f"/summary:{name}", "/output:-", *options)
        return rows_of(self._output("vsperfreport", *words))

    def call_trace(self):
        return rows_of(self._output("vsperfreport", self.path, "/calltrace", "/output:-"))

    def paths(self, *options):
        """The calls of each path from a root, as "main>f>g", over all processes."""
        calls, stack = Counter(), []
        for row in self.table("calltree", *options):
            del stack[max(int(row["Level"]) - 1, 0) :]
            if row["Level"] != "0":
                stack.append(row["Function Name"])
                calls[">".join(stack)] += int(row["Number of Calls"])
        return dict(calls)

    def functions(self, column="Number of Calls", *options):
        totals = Counter()
        for row in self.table("function", *options):
            totals[row["Function Name"]] += int(row[column])
        return dict(totals)

    def summary(self, *options):
        """With its lines joined, so that a phrase is found wherever it was wrapped."""
        text = self._output("vsperfreport", self.path, *options)
        return " ".join(text.split())

    def dump(self):
        return self._output("vsptool", "dump", self.path)

    def records(self, kind):
        """The fields of each record of one kind, from the text form."""
        text = self.dump()
        # With ^ in place of the newline, the search of a long dump is many times slower.
        lines = re.findall(rf"\n{kind} (.*)", f"\n{text}")
        field = re.compile(r'([\w-]+)=(?:"((?:[^"\\]|\\.)*)"|(\S+))')
        return [
            {key: unescape(text) or bare for key, text, bare in field.findall(line)}
            for line in lines
        ]

    def said(self, name):
        """A number that the program wrote to standard error as name=number."""
        return int(re.search(rf"\b{name}=(\d+)", self.run.stderr)[1])


def unescape(text):
    data = text.encode().decode("unicode_escape").encode("latin-1")
    return data.decode(errors="surrogateescape")


def validate_report(text):
    """The root of an XML report, which has been checked against the installed schema."""
    root = ElementTree.fromstring(text)
    schema = installed("vsperf-sampled-report.xsd" if root.get("Mode") else "vsperf-report.xsd")
    run("xmllint", "--noout", "--schema", schema, "-", input=text.encode())
    listed = set(re.findall(r'attribute name="(\w+)"', schema.read_text()))
    assert {name for element in root.iter() for name in element.attrib} <= listed
    return root


def xml_report(*words, status=0):
    run("vsperfreport", *words, "/xml", "/output:report.xml", status=status)
    return validate_report(Path("report.xml").read_bytes().decode())


def width(line):
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line)
