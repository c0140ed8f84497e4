#include "operators/state/start_order.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace braid {

Selection order_by_start(const Time* starts, std::size_t rows) {
  constexpr std::size_t kLeastRowsForRadixSort = 256;
  Selection order(rows);
  std::iota(order.begin(), order.end(), 0);
  if (rows < kLeastRowsForRadixSort) {
    std::stable_sort(order.begin(), order.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return starts[a] < starts[b]; });
    return order;
  }
  constexpr int kDigitBits = 11;
  constexpr std::uint64_t kDigitMask = (1U << kDigitBits) - 1;
  const auto least = static_cast<std::uint64_t>(*std::min_element(starts, starts + rows));
  const auto key = [&](std::size_t row) { return static_cast<std::uint64_t>(starts[row]) - least; };
  std::uint64_t differing = 0;
  for (std::size_t row = 0; row < rows; ++row) differing |= key(row);
  Selection next(rows);
  const int last_bit = static_cast<int>(std::bit_width(differing));
  for (int shift = std::countr_zero(differing); shift < last_bit; shift += kDigitBits) {
    std::array<std::uint32_t, kDigitMask + 1> places{};
    for (std::size_t row = 0; row < rows; ++row) ++places[key(row) >> shift & kDigitMask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::uint32_t{0});
    for (const std::uint32_t row : order) next[places[key(row) >> shift & kDigitMask]++] = row;
    order.swap(next);
  }
  return order;
}

}  // namespace braid
