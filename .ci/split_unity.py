"""Writes a compilation database with an entry for each of our sources, and prints their names.

Meson lists only the generated files of a unity build. For the sources in them, clang-tidy would
borrow the flags of whichever file has the most similar name.

    split_unity.py OUTPUT_FOLDER BUILD_FOLDER...
"""

import json
import re
import sys
from pathlib import Path


def sources_in(file: Path) -> list[Path]:
    if "-unity" not in file.name:
        return [file]
    return [Path(name).resolve() for name in re.findall(r"#include<(.*)>", file.read_text())]


def main(output: Path, *builds: Path) -> None:
    entries: dict[Path, dict[str, str]] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            flags = entry["command"].rpartition(" -c ")[0]
            for source in sources_in((build / entry["file"]).resolve()):
                if source.is_relative_to(build.resolve()):
                    continue
                own = {"file": str(source), "command": f'{flags} -c "{source}"'}
                entries.setdefault(source, entry | own)
    output.mkdir(exist_ok=True)
    (output / "compile_commands.json").write_text(json.dumps(list(entries.values())))
    # The largest come first, so that the cores finish together.
    print(*sorted(entries, key=lambda source: -source.stat().st_size), sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
