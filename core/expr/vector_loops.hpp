#pragma once

#include <cstddef>

#include "core/expr/kernel.hpp"

// Loops over two operands that the compiler turns into vector instructions.

namespace braid {
namespace loop_detail {

/// Stands in for an array whose values are all the same.
template <typename T>
struct Repeated {
  T value;
  const T& operator[](std::size_t /*row*/) const { return value; }
};

template <typename Out, typename Left, typename Right, typename Step>
[[gnu::always_inline]] inline std::uint64_t loop(Out* __restrict out, Left left, Right right,
                                                 std::size_t rows, Step step) {
  std::uint64_t flags = 0;
  for (std::size_t row = 0; row < rows; ++row) flags |= step(left[row], right[row], out[row]);
  return flags;
}

#if defined(__x86_64__)
// The baseline instructions of x86-64 cannot compare 64-bit integers in vectors.
template <typename Out, typename Left, typename Right, typename Step>
[[gnu::target("avx2")]] std::uint64_t avx2_loop(Out* __restrict out, Left left, Right right,
                                                std::size_t rows, Step step) {
  return loop(out, left, right, rows, step);
}
#endif

template <typename Out, typename Left, typename Right, typename Step>
std::uint64_t best_loop(Out* out, Left left, Right right, std::size_t rows, Step step) {
#if defined(__x86_64__)
  if constexpr (sizeof left[0] == 8) {
    if (__builtin_cpu_supports("avx2")) return avx2_loop(out, left, right, rows, step);
  }
#endif
  return loop(out, left, right, rows, step);
}

}  // namespace loop_detail

/// Calls `step(left, right, out)` for every row, NULL or not, and ORs the flags that it returns.
/// At most one operand is constant.
template <typename Left, typename Right, typename Out, typename Step>
std::uint64_t for_each_pair(const Operand& left, const Operand& right, Out* out, std::size_t rows,
                            Step step) {
  using loop_detail::best_loop;
  using loop_detail::Repeated;
  const auto* lefts = left.column.values<Left>();
  const auto* rights = right.column.values<Right>();
  if (right.constant) return best_loop(out, lefts, Repeated<Right>{*rights}, rows, step);
  if (left.constant) return best_loop(out, Repeated<Left>{*lefts}, rights, rows, step);
  return best_loop(out, lefts, rights, rows, step);
}

}  // namespace braid
