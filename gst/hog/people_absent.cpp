// Stands in for the exported detector in a build without OpenCV.
#include "gst/hog/model_file.h"

std::span<const float> cudafilters::hog::people_weights() {
  throw Error(
      "This build has no model=people. Run ./bootstrap again where PyPI can be reached, or name a "
      "model file.");
}
