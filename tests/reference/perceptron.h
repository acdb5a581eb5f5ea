// The fitted functions in double precision. Only their weights are shared with the back ends.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "kernels/denoise/fitted.h"

namespace cudafilters::reference {

using Vector = std::vector<double>;

inline void append(Vector& to, const Vector& more) {
  to.insert(to.end(), more.begin(), more.end());
}

inline double sigmoid(double value) { return 1 / (1 + std::exp(-value)); }

template <typename Layer>
Vector through_layer(const Layer& layer, const Vector& in, double least) {
  if (in.size() != std::size(layer.weights)) throw std::logic_error("wrong number of features");
  Vector out(std::begin(layer.biases), std::end(layer.biases));
  for (size_t j = 0; j < out.size(); j++) {
    for (size_t i = 0; i < in.size(); i++) out[j] += in[i] * layer.weights[i][j];
    out[j] = std::max(out[j], least);
  }
  return out;
}

template <typename Perceptron>
Vector evaluate(const Perceptron& function, const Vector& features) {
  const Vector hidden =
      through_layer(function.second, through_layer(function.first, features, 0), 0);
  return through_layer(function.last, hidden, -HUGE_VAL);
}

}  // namespace cudafilters::reference
