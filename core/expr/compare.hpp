#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/expr/expr.hpp"

namespace braid {

/// Every comparison is `=` or `<`, perhaps with its operands swapped and its result negated. That
/// holds for doubles too, because NaN equals itself and is greater than every number.
struct Comparison {
  bool is_equality = false;
  bool swapped = false;
  bool negated = false;
  /// NULL is a value like any other, as in IS DISTINCT FROM.
  bool compares_nulls = false;
};

/// The meaning of `=`, `<>`, `<`, `<=`, `>`, `>=` and `IS [NOT] DISTINCT FROM`.
std::optional<Comparison> parse_comparison(std::string_view symbol);

ExprPtr make_comparison(std::string_view symbol, Comparison comparison, ExprPtr left, ExprPtr right,
                        const Span& span);

/// Whether `operands[0]` is among the rest, which are literals of its type and not NULL.
ExprPtr make_set_lookup(std::vector<ExprPtr> operands, const Span& span);

/// The order of doubles, with NaN last.
inline bool sorts_before(double a, double b) {
  return (static_cast<int>(!(a >= b)) & static_cast<int>(!std::isnan(a))) != 0;
}

}  // namespace braid
