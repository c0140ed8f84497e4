#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/time_zone.hpp"

// Timestamps as people write them. The text has no blanks around it.

namespace braid {

/// How to read `01/02/2024`.
enum class DateOrder : std::uint8_t { Unknown, DayFirst, MonthFirst };

struct DateStyle {
  /// As for strptime, with `%f` for a fraction; empty for the usual spellings. ISO always works.
  std::string pattern;
  DateOrder order = DateOrder::Unknown;
  TimeZone zone;  ///< Of times without an offset.
};

/// What a text says about the order of its column.
enum class DateShape : std::uint8_t {
  None,
  Certain,     ///< `2024-03-13` or `13 Mar 2024`.
  DayFirst,    ///< `13/03/2024`.
  MonthFirst,  ///< `3/13/2024`.
  Symmetric,   ///< `01/01/2024`.
  Either,      ///< `01/02/2024`.
};

DateShape date_shape(std::string_view text, const DateStyle& style);
bool read_timestamp(std::string_view text, const DateStyle& style, Time& value);

/// Whether the text is an ISO date beyond the range of a timestamp, such as `9999-12-31`.
bool is_far_future(std::string_view text);

/// A DateStyle's pattern from one for strptime or for Java; nothing if it cannot give a date.
std::optional<std::string> date_pattern(std::string_view format);

}  // namespace braid
