#pragma once

#include <algorithm>
#include <complex>
#include <functional>
#include <vector>

namespace cudafilters::reference {

template <typename Number>
class MatrixOf {
 public:
  MatrixOf(int width, int height, const std::function<Number(int, int)>& value = nullptr)
      : width_(width), height_(height), values_(static_cast<size_t>(width) * height) {
    for (int i = 0; value && i < width * height; i++) values_[i] = value(i % width, i / width);
  }

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  Number& operator()(int x, int y) { return values_[y * width_ + x]; }
  Number operator()(int x, int y) const { return values_[y * width_ + x]; }

  // The edge is repeated.
  [[nodiscard]] Number nearest(int x, int y) const {
    return (*this)(std::clamp(x, 0, width_ - 1), std::clamp(y, 0, height_ - 1));
  }
  // Of the square from (x, y) on.
  [[nodiscard]] Number mean(int x, int y, int side) const {
    Number sum = 0;
    for (int i = 0; i < side * side; i++) sum += nearest(x + i % side, y + i / side);
    return sum / static_cast<double>(side * side);
  }

  MatrixOf operator*(const MatrixOf& right) const {
    MatrixOf product(right.width_, height_);
    for (int y = 0; y < height_; y++) {
      for (int i = 0; i < width_; i++) {
        for (int x = 0; x < right.width_; x++) product(x, y) += (*this)(i, y) * right(x, i);
      }
    }
    return product;
  }

  [[nodiscard]] MatrixOf transposed() const {
    return {height_, width_, [&](int x, int y) { return (*this)(y, x); }};
  }

  [[nodiscard]] MatrixOf with_unit_rows() const {
    const MatrixOf squares = *this * transposed();
    return {width_, height_,
            [&](int x, int y) { return (*this)(x, y) / std::sqrt(squares(y, y)); }};
  }

  // Newton's iteration, which converges from a small enough multiple of the conjugate transpose.
  [[nodiscard]] MatrixOf inverse() const {
    MatrixOf guess(width_, height_,
                   [&](int x, int y) { return conjugate((*this)(y, x)) / (1.0 * width_); });
    for (int i = 0; i < 30; i++) {
      const MatrixOf twice = guess * *this * guess;
      guess = {width_, height_, [&](int x, int y) { return 2.0 * guess(x, y) - twice(x, y); }};
    }
    return guess;
  }

 private:
  static double conjugate(double value) { return value; }
  static std::complex<double> conjugate(std::complex<double> value) { return std::conj(value); }

  int width_, height_;
  std::vector<Number> values_;
};

using Matrix = MatrixOf<double>;

}  // namespace cudafilters::reference
