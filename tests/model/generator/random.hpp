#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace braid::model {

/// SplitMix64. The standard's distributions differ between libraries, and a seed must give the same
/// case everywhere; for the same reason, no two arguments of one call may both draw.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  std::size_t below(std::size_t count) { return next() % count; }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace braid::model
