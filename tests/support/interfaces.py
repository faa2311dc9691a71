"""Lists what programs and scripts can depend on in the installation, one fact to an entry."""

import json
import re
import shutil
import xml.etree.ElementTree as ElementTree
from pathlib import Path

from .commands import run
from .places import SOURCE

XS = "{http://www.w3.org/2001/XMLSchema}"
# The headers' own tools and guards.
PRIVATE = re.compile(
    r"VSP_API|VSPERF_(HELPER|TEXT)|\w+_H|vsperf_(syscall|vsnprintf|vswprintf|convert_format)"
)


def option_names_in_sources():
    """Options that the help leaves out can only be found in the tables."""
    folders = [path.parent for path in SOURCE.glob("*/Makefile.inc")]
    text = "".join(path.read_text() for folder in folders for path in folder.rglob("*.c"))
    return set(re.findall(r'\{ "([a-z]+)",\s+OPTION_', text))


def options_of(program, more_names):
    """Asks the program about each name, bare and with a value. /version ends it before any work."""
    usage = run(program, "/?").stdout
    image = Path(shutil.which(program)).read_bytes()
    names = set(re.findall(r"^  /([a-z?]+)", usage, re.MULTILINE))
    names |= {name for name in more_names if f"{name}\0".encode() in image}
    for name in sorted(names):
        for form in [name] if name in ("?", "h", "help", "version") else [name, f"{name}:VALUE"]:
            # After a slash, an unknown name such as sys could pass as a path.
            if run(program, f"--{form}", "/version", status=None).returncode == 0:
                yield f"{program} /{form}"
    for name, choices in re.findall(r"^  /([a-z]+):\{([a-z|]+)\}", usage, re.MULTILINE):
        # In {name|pid} and {name|tid}, the words only stand for values.
        if not re.search(r"\b[pt]id\b", choices):
            yield from (f"{program} /{name}:{choice}" for choice in choices.split("|"))
    for command in re.findall(r"^  ([a-z]+)  ", usage, re.MULTILINE):
        yield f"{program} {command}"


def symbols_of(library):
    soname = re.search(r"SONAME +(\S+)", run("objdump", "-p", library).stdout)[1]
    lines = run("nm", "-D", "--defined-only", "-P", library).stdout.splitlines()
    return [f"{soname} {line.split()[0]}" for line in lines]


def declarations_of(header, flags):
    """clang's tree of each declaration in the header itself. It names a file only on a change."""
    file = None

    def note_file(node):
        nonlocal file
        if "offset" in node:
            file = node.setdefault("file", file)
        return node

    tree = run("clang", *flags, "-fsyntax-only", "-Xclang", "-ast-dump=json", header).stdout
    for node in json.loads(tree, object_hook=note_file)["inner"]:
        if node["loc"].get("expansionLoc", node["loc"]).get("file") == str(header):
            yield node


def children(node, kind):
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def fields_of(record, path=""):
    """The path and type of each member. Those named room are there to be used up."""
    nested = None
    for node in record.get("inner", []):
        if node["kind"] == "RecordDecl":
            nested = node
        elif node["kind"] == "FieldDecl" and "(unnamed" in node["type"]["qualType"]:
            yield from fields_of(nested, f"{path}{node['name']}.")
        elif node["kind"] == "FieldDecl" and node["name"] != "room":
            yield path + node["name"], node["type"]["qualType"]


def facts_of(declarations):
    """Each fact is a text, and perhaps a C expression whose value completes it."""
    fields = {
        f"struct {node['name']}": list(fields_of(node))
        for node in declarations
        if node["kind"] == "RecordDecl"
    }
    # These grow within the room of the union that holds them.
    growing = {kind for each in fields.values() for path, kind in each if "." in path}
    for record, members in fields.items():
        yield record, None
        if members and record not in growing:
            yield f"{record} has size", f"sizeof({record})"
        for path, kind in members:
            yield f"{record} has {kind} {path} at", f"__builtin_offsetof({record}, {path})"
    for node in declarations:
        name, kind = node.get("name", ""), node.get("type", {}).get("qualType")
        for constant in children(node, "EnumConstantDecl"):
            yield f"enum {name} {constant['name']} =", constant["name"]
        if node["kind"] == "VarDecl":
            yield f"{kind} {name} =", name
        if node["kind"] in ("FunctionDecl", "TypedefDecl") and not PRIVATE.fullmatch(name):
            yield f"{'typedef ' * (node['kind'] == 'TypedefDecl')}{name}: {kind}", None


def macros_of(header, flags):
    file = None
    for line in run("clang", *flags, "-E", "-dD", header).stdout.splitlines():
        if place := re.match(r'# \d+ "(.*)"', line):
            file = place[1]
        macro = re.match(r"#define (\w+)", line)
        if macro and file == str(header) and not PRIVATE.fullmatch(macro[1]):
            yield line.rstrip()


def header_entries(header, *flags):
    prints = "".join(
        f'printf("{text} %lld\\n", (long long)({value}));' if value else f'puts("{text}");'
        for text, value in facts_of(list(declarations_of(header, flags)))
    )
    program = f'#include "{header}"\n#include <stdio.h>\nint main(void) {{ {prints} }}'
    run("gcc", *flags, "-xc", "-", "-o", "facts", input=program.encode())
    included = re.findall(r'^#include ".*"', header.read_text(), re.MULTILINE)
    return [*included, *run("./facts").stdout.splitlines(), *macros_of(header, flags)]


def schema_entries(schema):
    """The path of each element and attribute. An attribute has its type, use and each value."""
    root = ElementTree.parse(schema).getroot()
    named = {(node.tag.removeprefix(XS), node.get("name")): node for node in root}
    pending = [("", node) for node in root.findall(f"{XS}element")]
    while pending:
        path, node = pending.pop(0)
        kind, inner = node.tag.removeprefix(XS), list(node)
        if kind == "attribute":
            path += f" @{node.get('name')}"
            simple = named.get(("simpleType", node.get("type")), node)
            base = next((n.get("base") for n in simple.iter(f"{XS}restriction")), node.get("type"))
            yield f"{path} {base or 'list'} {node.get('use', 'optional')}"
            yield from (f"{path} = {n.get('value')}" for n in simple.iter(f"{XS}enumeration"))
            continue
        if kind == "element":
            path += f"/{node.get('name')}"
            yield path
            inner += named.get(("complexType", node.get("type")), [])
        if kind == "attributeGroup":
            inner += named[kind, node.get("ref")]
        pending[:0] = [(path, child) for child in inner]
