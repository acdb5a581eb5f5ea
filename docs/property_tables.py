#!/usr/bin/python3
"""Rewrites the property tables in these pages from the plugin; --check only fails on a stale one.

A table follows a line `<!-- properties of ELEMENT -->`, where `every element` is the common ones.
"""

import argparse
import re
import sys
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

TABLE = re.compile(r"(<!-- properties of ([\w ]+) -->\n)(?:\|.*\n)*")
NO_LIMIT = 2**31 - 1


def choices(spec: Any) -> list[Any]:
    return list(type(spec.default_value).__enum_values__.values())


def values(spec: Any) -> str:
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        return ", ".join(f"`{choice.value_nick}`" for choice in choices(spec))
    if not hasattr(spec, "minimum"):
        return "text" if spec.value_type == GObject.TYPE_STRING else "boolean"
    if spec.maximum < NO_LIMIT:
        return f"{spec.minimum:g} to {spec.maximum:g}"
    return f"{spec.minimum:g} or more" if spec.minimum > -NO_LIMIT else "any number"


def default(spec: Any) -> str:
    value = spec.default_value
    if not spec.flags & GObject.ParamFlags.WRITABLE:
        return "read-only"
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        return f"`{value.value_nick}`"
    if spec.value_type == GObject.TYPE_STRING:
        return "unset" if value is None else f"`{value}`"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:#x}" if value > NO_LIMIT else f"{value:g}"


def meaning(spec: Any) -> str:
    lines = [spec.blurb]
    if spec.value_type.is_a(GObject.TYPE_ENUM) and spec.flags & GObject.ParamFlags.WRITABLE:
        lines += [f"`{choice.value_nick}`: {choice.value_name}" for choice in choices(spec)]
    return re.sub(r"[*|]", r"\\\g<0>", "<br>".join(lines))


def table(name: str) -> str:
    is_common = name == "every element"
    element = Gst.ElementFactory.make("cudabm3d" if is_common else name)
    owner = element.__gtype__.parent if is_common else element.__gtype__
    rows = ["| property | values | default | meaning |", "|---|---|---|---|"]
    for spec in GObject.list_properties(element):
        if spec.owner_type == owner:
            mark = " *" if spec.flags & Gst.PARAM_CONTROLLABLE else ""
            cells = (f"`{spec.name}`{mark}", values(spec), default(spec), meaning(spec))
            rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("pages", nargs="*", type=Path, default=Path(__file__).parent.glob("*.md"))
    options = parser.parse_args()
    Gst.init(None)
    if not Gst.ElementFactory.find("cudabm3d"):
        sys.exit("The plugin was not found. Set GST_PLUGIN_PATH to build/gst.")
    for page in options.pages:
        text = page.read_text()
        fresh = TABLE.sub(lambda match: match[1] + table(match[2]), text)
        if fresh != text and options.check:
            sys.exit(f"{page.name} has a stale property table. Run docs/property_tables.py.")
        if fresh != text:
            page.write_text(fresh)


if __name__ == "__main__":
    main()
