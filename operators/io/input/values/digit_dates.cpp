#include "operators/io/input/values/digit_dates.hpp"

#include <fmt/core.h>

#include <utility>

namespace braid {

std::optional<std::string> digit_date_remedy(std::string_view digits, const InputColumn& column) {
  constexpr std::pair<std::size_t, const char*> kPatterns[] = {
      {8, "%Y%m%d"}, {12, "%Y%m%d%H%M"}, {14, "%Y%m%d%H%M%S"}};
  if (!digits.starts_with("19") && !digits.starts_with("20")) return std::nullopt;
  for (const auto& [size, pattern] : kPatterns) {
    DateStyle style;
    style.pattern = pattern;
    if (digits.size() != size || date_shape(digits, style) == DateShape::None) continue;
    const bool is_declared_number = column.is_declared && column.type != TypeId::Timestamp;
    return fmt::format("looks like a date; {}set dateformat = '{}'",
                       is_declared_number ? "declare the column as TIMESTAMP and " : "", pattern);
  }
  return std::nullopt;
}

}  // namespace braid
