"""Installs packages from conda-forge, with no conda on the machine.

fetch_conda.py FOLDER CACHE PACKAGE...
"""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(folder: Path, cache: Path, packages: list[str]) -> None:
    records = await solve(
        ["conda-forge"],
        packages,
        gateway=Gateway(cache_dir=cache),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, folder, cache_dir=cache, show_progress=sys.stderr.isatty())


try:
    asyncio.run(fetch(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:]))
except Exception as error:  # rattler's errors have no base class of their own
    sys.exit(f"conda-forge: {error}")
