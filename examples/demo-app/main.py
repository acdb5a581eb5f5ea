"""Denoises a video or a picture with cudafilters-denoise, and shows it before and after."""

import argparse
import os
from pathlib import Path

from scene import write_noisy_clip

PROGRAM = Path(__file__).parents[2] / "build/tools/denoise/cudafilters-denoise"


def ending_for(source: str) -> str:
    """A file's own format holds all that it has. Matroska holds most of anything else."""
    is_file = "://" not in source or source.startswith("file://")
    ending = Path(source).suffix.lower()
    return ending if is_file and ending not in ("", ".gif", ".y4m") else ".mkv"


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/demo", description=__doc__)
    parser.add_argument("input", nargs="?", help="a file or URI; by default, a drawn scene")
    parser.add_argument("--sigma", type=float, default=-1, help="the noise level; -1 measures it")
    parser.add_argument("--output", type=Path, default=Path("demo-output"), help="a folder")
    options = parser.parse_args()
    source = options.input or str(options.output / "noisy.y4m")
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        if not options.input:
            write_noisy_clip(Path(source))
    except OSError as error:
        parser.exit(1, f"Cannot write to {options.output}: {error.strerror}\n")

    result = options.output / f"denoised{ending_for(source)}"
    comparison = options.output / "before-after.png"
    print(f"Writing {result} and {comparison}", flush=True)
    flags = ["--overwrite", f"--set=cudabm3d.sigma={options.sigma}", f"--compare={comparison}"]
    # Many phones write these, and they cannot be carried over. The program says if it drops any.
    flags.append("--drop=data,dynamic-hdr")
    os.execv(PROGRAM, [PROGRAM, *flags, "--", source, result])


if __name__ == "__main__":
    main()
