// The text forms of regions and sizes.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "kernels/blur/regions.h"
#include "kernels/core/backend.h"

namespace cudafilters::blur {
namespace {

constexpr int kMaxCoordinate = 1'000'000;

class Scanner {
 public:
  // `name` and `remedy` are for messages.
  Scanner(std::string_view text, const char* name, const char* remedy)
      : text_(text), name_(name), remedy_(remedy) {
    advance_to(0);
  }

  [[nodiscard]] size_t position() const { return position_; }
  [[nodiscard]] bool at_end() const { return position_ == text_.size(); }

  bool take(char symbol) {
    if (at_end() || text_[position_] != symbol) return false;
    advance_to(position_ + 1);
    return true;
  }

  double number() {
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + position_, text_.data() + text_.size(),
                                              value, std::chars_format::fixed);
    if (error != std::errc() || std::isnan(value)) fail(position_, "expected a number");
    if (std::abs(value) > kMaxCoordinate)
      fail(position_, "a number may be at most " + std::to_string(kMaxCoordinate));
    advance_to(end - text_.data());
    return value;
  }

  [[noreturn]] void fail(size_t position, const std::string& cause) const {
    constexpr size_t kShown = 24;
    std::string spot(text_.substr(position, kShown));
    // A cut through a UTF-8 character would spoil the whole message.
    std::replace_if(
        spot.begin(), spot.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    throw Error(std::string("Could not read ") + name_ + " at character " +
                std::to_string(position + 1) + (spot.empty() ? ", the end" : ", \"" + spot + "\"") +
                ": " + cause + ". " + remedy_);
  }

 private:
  void advance_to(size_t position) {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position), text_.size());
  }

  std::string_view text_;
  const char* name_;
  const char* remedy_;
  size_t position_ = 0;
};

void add_region(Regions& regions, const std::vector<double>& numbers, const Scanner& scanner,
                size_t start) {
  const size_t count = numbers.size();
  if (count < 4 || count % 2 != 0) {
    scanner.fail(
        start, "this region has " + std::to_string(count) + (count == 1 ? " number" : " numbers"));
  }
  std::vector<Point> points;
  for (size_t i = 0; i < count; i += 2) points.push_back({numbers[i], numbers[i + 1]});
  if (count > 4) return regions.add_polygon(points);
  const auto [corner, size] = std::pair(points[0], points[1]);
  if (size.x < 0 || size.y < 0) scanner.fail(start, "this width or height is negative");
  const Point opposite{corner.x + size.x, corner.y + size.y};
  // One with no area is kept as a line, so that find_empty_region() can report it.
  if (opposite.x == corner.x || opposite.y == corner.y)
    return regions.add_polygon(std::array{corner, opposite});
  regions.add_rectangle(corner, opposite);
}

}  // namespace

Regions parse_regions(std::string_view text) {
  Scanner scanner(text, "regions",
                  "Write x,y,w,h for a rectangle or x,y,x,y,x,y,... for a polygon, and join them "
                  "with semicolons.");
  Regions regions;
  int total = 0;
  while (!scanner.at_end()) {
    if (scanner.take(';')) continue;
    const size_t start = scanner.position();
    std::vector<double> numbers;
    do {
      if (++total > kMaxRegionNumbers) {
        scanner.fail(scanner.position(),
                     "there may be at most " + std::to_string(kMaxRegionNumbers) + " numbers");
      }
      numbers.push_back(scanner.number());
    } while (scanner.take(','));
    if (!scanner.at_end() && !scanner.take(';'))
      scanner.fail(scanner.position(), "expected a comma or a semicolon");
    add_region(regions, numbers, scanner, start);
  }
  return regions;
}

DrawnFor parse_size(std::string_view text) {
  Scanner scanner(text, "regions-size", "Write it like 1920x1080.");
  const auto side = [&] {
    const size_t start = scanner.position();
    const double value = scanner.number();
    if (value < 1 || value != std::floor(value))
      scanner.fail(start, "expected a whole number above 0");
    return static_cast<int>(value);
  };
  const auto size = [&] {
    const int width = side();
    if (!scanner.take('x') && !scanner.take('X')) scanner.fail(scanner.position(), "expected an x");
    return Size{width, side()};
  };
  DrawnFor drawn_for{size(), std::nullopt};
  if (scanner.take('@')) drawn_for.shape = size();
  if (!scanner.at_end()) scanner.fail(scanner.position(), "expected nothing more");
  return drawn_for;
}

}  // namespace cudafilters::blur
