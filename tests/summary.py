"""Prints one line that counts the tests in the JUnit reports of the named build folders."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


counts = Counter(
    outcome(case)
    for folder in sys.argv[1:]
    for report in Path(folder).glob("meson-logs/*.junit.xml")
    for case in ElementTree.parse(report).iter("testcase")
)
print(", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped")))
