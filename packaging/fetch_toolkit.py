"""Installs nvcc and the static CUDA runtime from conda-forge, with no conda on the machine.

    fetch_toolkit.py OLDEST_CUDA NEWEST_CUDA FOLDER CACHE

NVIDIA's wheels would not do: those for CUDA 12 have ptxas but no nvcc.
"""

import asyncio
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def fetch(oldest: str, newest: str, folder: Path, cache: Path) -> None:
    # A new major version may drop compute_75, and later drivers run CUDA 13's code.
    records = await solve(
        ["conda-forge"],
        [f"cuda-version >={oldest},<={newest},<14", "cuda-nvcc-impl"],
        gateway=Gateway(cache_dir=cache),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, folder, cache_dir=cache, show_progress=sys.stderr.isatty())


try:
    folder, cache = (Path(path).resolve() for path in sys.argv[3:])
    asyncio.run(fetch(sys.argv[1], sys.argv[2], folder, cache))
except Exception as error:  # rattler's errors have no base class of their own
    sys.exit(f"conda-forge: {error}")
