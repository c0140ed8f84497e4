#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/time.hpp"

namespace date {
class time_zone;
}

// Timestamps as people write them. The text has no blanks around it.

namespace braid {

/// What a time without an offset is relative to.
class Zone {
 public:
  /// UTC.
  Zone() = default;
  /// A name such as `Europe/Berlin`, or an offset such as `+05:30`.
  static std::optional<Zone> find(const std::string& name);

  bool is_utc() const { return rules_ == nullptr && offset_ == 0; }
  /// At a change of the clocks, the offset from before the change.
  Time offset_at(Time local) const;

 private:
  const date::time_zone* rules_ = nullptr;
  Time offset_ = 0;
};

/// How to read `01/02/2024`.
enum class DateOrder : std::uint8_t { Unknown, DayFirst, MonthFirst };

struct DateStyle {
  /// As for strptime, with `%f` for a fraction; empty for the usual spellings. ISO always works.
  std::string pattern;
  DateOrder order = DateOrder::Unknown;
  Zone zone;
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
