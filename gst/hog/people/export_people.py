"""Writes OpenCV's default people detector as C++, so that the plugin needs no OpenCV to run.

The weights are OpenCV's; docs/cudahog.md has their credit and licence.
"""

import importlib
import sys
from pathlib import Path

weights = importlib.import_module("cv2").HOGDescriptor.getDefaultPeopleDetector().ravel()
literals = ",\n".join(f"{float(weight).hex()}F" for weight in weights)
Path(sys.argv[1]).write_text(f"""#include "gst/hog/model_file.h"

std::span<const float> cudafilters::hog::people_weights() {{
  static constexpr float kWeights[] = {{{literals}}};
  return kWeights;
}}
""")
