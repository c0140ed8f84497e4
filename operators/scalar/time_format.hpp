#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operators/scalar/calendar.hpp"

namespace braid::scalar {

/// A format such as `%Y-%m-%d %H:%M`, which both writes and reads times.
class TimeFormat {
 public:
  /// These throw a ScriptError at `span` for a field that they do not know.
  static TimeFormat from_strftime(Text format, const Span& span);
  /// From the letters of Java's SimpleDateFormat, such as `yyyy-MM-dd`.
  static TimeFormat from_java(Text format, const Span& span);

  /// Throws a ScriptError at `span` if the format has a field that cannot be read, as a week's is.
  void require_readable(const Span& span) const;

  void write(Time instant, const TimeZone& zone, std::string& out) const;
  /// `zone` is for text without an offset. What the format lacks is as on 1900-01-01 at midnight.
  std::optional<Time> read(Text text, const TimeZone& zone) const;

 private:
  struct Piece {
    char letter = 0;  ///< The field, or the character itself.
    bool is_field = false;
    bool is_padded = true;
  };

  std::vector<Piece> pieces_;
};

}  // namespace braid::scalar
