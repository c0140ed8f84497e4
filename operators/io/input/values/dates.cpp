#include "operators/io/input/values/dates.hpp"

#include <date/date.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <ctime>
#include <utility>

#include "core/text/parse.hpp"
#include "operators/io/input/values/usual_dates.hpp"

namespace braid {
namespace {

constexpr std::size_t kMaxChars = 80;

bool to_utc(Time local, Time offset, Time& value) {
  return !__builtin_sub_overflow(local, offset, &value) && value > kBeforeTime && value < kForever;
}

bool to_instant(const WrittenTime& time, const TimeZone& zone, Time& value) {
  const date::year_month_day day = date::year(time.year) / time.month / time.day;
  Time local = 0;
  return day.ok() &&
         !__builtin_mul_overflow(Time{date::sys_days(day).time_since_epoch().count()}, kDay,
                                 &local) &&
         !__builtin_add_overflow(local, time.time_of_day, &local) &&
         to_utc(local, time.offset ? *time.offset : zone.offset_at_local(local), value);
}

/// Takes the digits at `rest`; null if there are none.
const char* take_fraction(const char* rest, Time& fraction) {
  if (rest == nullptr || !is_digit(*rest)) return nullptr;
  for (Time scale = kSecond / 10; is_digit(*rest); scale /= 10) fraction += scale * (*rest++ - '0');
  return rest;
}

bool read_pattern(std::string_view text, const DateStyle& style, Time& value) {
  if (text.size() >= kMaxChars) return false;
  std::array<char, kMaxChars> copy{};
  text.copy(copy.data(), text.size());
  // strptime knows no fractions, so it gets the pattern in two halves.
  std::array<char, kMaxChars> halves{};
  style.pattern.copy(halves.data(), kMaxChars - 1);
  const std::size_t split = style.pattern.find("%f");
  if (split != std::string::npos) halves[split] = '\0';

  std::tm parts{.tm_mday = 1};
  Time fraction = 0;
  const char* rest = ::strptime(copy.data(), halves.data(), &parts);
  if (split != std::string::npos) {
    rest = take_fraction(rest, fraction);
    const char* after = &halves[split + 2];
    if (rest != nullptr) rest = ::strptime(rest, after, &parts);
    // %p alters the hour only in the call that reads %I, which was the first.
    if (rest != nullptr && std::strstr(after, "%p") != nullptr) {
      parts.tm_hour = parts.tm_hour % 12 + (::strcasestr(copy.data(), "PM") != nullptr ? 12 : 0);
    }
  }
  if (rest != copy.data() + text.size() || parts.tm_sec > 59) return false;
  WrittenTime time{parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
  time.time_of_day = ((parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec) * kSecond + fraction;
  if (style.pattern.find("%z") != std::string::npos) time.offset = parts.tm_gmtoff * kSecond;
  return to_instant(time, style.zone, value);
}

bool read_iso(std::string_view text, const TimeZone& zone, Time& value) {
  if (!parse_timestamp(text, value)) return false;
  constexpr std::size_t kDateChars = 10;
  return zone.is_utc() || text.find_first_of("Zz+-UG", kDateChars) != std::string_view::npos ||
         to_utc(value, zone.offset_at_local(value), value);
}

/// What a text means in each order of day and month.
struct Readings {
  DateShape shape = DateShape::None;
  Time day_first = 0;
  Time month_first = 0;
};

Readings readings_of(std::string_view text, const DateStyle& style) {
  Time value = 0;
  if ((!style.pattern.empty() && read_pattern(text, style, value)) ||
      read_iso(text, style.zone, value)) {
    return {DateShape::Certain, value, value};
  }
  std::optional<WrittenTime> time = style.pattern.empty() ? read_usual_date(text) : std::nullopt;
  if (!time) return {};
  const bool day_first = to_instant(*time, style.zone, value);
  if (!time->may_be_month_first) {
    return {day_first ? DateShape::Certain : DateShape::None, value, value};
  }
  if (time->day == time->month) {
    return {day_first ? DateShape::Symmetric : DateShape::None, value, value};
  }
  Readings readings{day_first ? DateShape::DayFirst : DateShape::None, value};
  std::swap(time->day, time->month);
  if (to_instant(*time, style.zone, readings.month_first)) {
    readings.shape = day_first ? DateShape::Either : DateShape::MonthFirst;
  }
  return readings;
}

/// The strptime directive for a run of one letter in a Java pattern.
std::string_view directive_for(char letter, std::size_t count) {
  constexpr std::pair<char, std::string_view> kDirectives[] = {
      {'d', "%d"}, {'D', "%j"}, {'E', "%a"}, {'H', "%H"}, {'h', "%I"}, {'m', "%M"},
      {'s', "%S"}, {'S', "%f"}, {'a', "%p"}, {'X', "%z"}, {'x', "%z"}, {'Z', "%z"}};
  if (letter == 'y' || letter == 'u') return count == 2 ? "%y" : "%Y";
  if (letter == 'M') return count <= 2 ? "%m" : "%b";
  for (const auto& [known, directive] : kDirectives) {
    if (known == letter) return directive;
  }
  return {};
}

std::optional<std::string> from_java(std::string_view format) {
  std::string pattern;
  bool quoted = false;
  for (std::size_t at = 0; at < format.size();) {
    const char c = format[at];
    if (c == '\'') quoted = !quoted;
    if (quoted || std::isalpha(static_cast<unsigned char>(c)) == 0 || c == 'T') {
      if (c != '\'') pattern += c;
      ++at;
      continue;
    }
    const std::size_t end = std::min(format.find_first_not_of(c, at), format.size());
    const std::string_view directive = directive_for(c, end - at);
    if (directive.empty()) return std::nullopt;
    pattern += directive;
    at = end;
  }
  return pattern;
}

}  // namespace

DateShape date_shape(std::string_view text, const DateStyle& style) {
  return readings_of(text, style).shape;
}

bool read_timestamp(std::string_view text, const DateStyle& style, Time& value) {
  const Readings readings = readings_of(text, style);
  const bool month_first = style.order == DateOrder::MonthFirst;
  switch (readings.shape) {
    case DateShape::None:
      return false;
    case DateShape::DayFirst:
      value = readings.day_first;
      return !month_first;
    case DateShape::MonthFirst:
      value = readings.month_first;
      return style.order != DateOrder::DayFirst;
    default:
      value = month_first ? readings.month_first : readings.day_first;
      return readings.shape != DateShape::Either || style.order != DateOrder::Unknown;
  }
}

bool is_far_future(std::string_view text) {
  std::int64_t year = 0;
  return text.size() >= 10 && text[4] == '-' && text[7] == '-' &&
         parse_bigint(text.substr(0, 4), year) && year >= 2262;
}

std::optional<std::string> date_pattern(std::string_view format) {
  std::optional<std::string> pattern =
      format.find('%') != std::string_view::npos ? std::string(format) : from_java(format);
  if (!pattern || pattern->size() >= kMaxChars) return std::nullopt;
  bool has_year = false;
  for (std::size_t at = pattern->find('%'); at != std::string::npos;
       at = pattern->find('%', at + 2)) {
    if ((*pattern)[at + 1] == '-') pattern->erase(at + 1, 1);
    char& directive = (*pattern)[at + 1];
    if (directive == 'g' || directive == 'n') directive = 'f';  // DuckDB's other fractions.
    if (std::string_view("aAbBdDefFhHIjmMpRSTyYz%").find(directive) == std::string_view::npos) {
      return std::nullopt;
    }
    has_year |= directive == 'Y' || directive == 'y' || directive == 'F' || directive == 'D';
  }
  return has_year ? pattern : std::nullopt;
}

}  // namespace braid
