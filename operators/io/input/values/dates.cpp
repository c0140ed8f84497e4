#include "operators/io/input/values/dates.hpp"

#include <date/date.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <span>
#include <utility>

#include "core/text/parse.hpp"

namespace braid {
namespace {

constexpr std::size_t kMaxChars = 80;

constexpr const char* kCertainDates[] = {
    "%d.%m.%Y", "%Y/%m/%d",  "%Y-%m-%d", "%Y.%m.%d",     "%d %b %Y",      "%d-%b-%Y",   "%d/%b/%Y",
    "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a, %b %d, %Y", "%a %b %d %Y"};
constexpr const char* kDayFirstDates[] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"};
constexpr const char* kMonthFirstDates[] = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"};

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool to_utc(Time local, Time offset, Time& value) {
  return !__builtin_sub_overflow(local, offset, &value) && value > kBeforeTime && value < kForever;
}

/// Reads one text by patterns, from left to right.
class DateReader {
 public:
  explicit DateReader(std::string_view text) {
    const bool fits = text.size() < kMaxChars && text.find('\0') == std::string_view::npos;
    if (fits) text.copy(text_.data(), text.size());
  }

  /// One of the dates, and then a time of day if there is one.
  bool read_usual(std::span<const char* const> dates, const TimeZone& zone, Time& value) {
    return std::ranges::any_of(dates, [&](const char* date) {
      restart();
      return take(date) && (*rest_ == '\0' || take_time_of_day()) && finish(zone, value);
    });
  }

  bool read_pattern(std::string_view pattern, const TimeZone& zone, Time& value) {
    restart();
    has_offset_ = pattern.find("%z") != std::string_view::npos;
    // strptime knows no fractions, so it gets the pattern in two halves.
    std::array<char, kMaxChars> halves{};
    pattern.copy(halves.data(), kMaxChars - 1);
    const std::size_t split = pattern.find("%f");
    if (split == std::string_view::npos) return take(halves.data()) && finish(zone, value);
    halves[split] = '\0';
    return take(halves.data()) && take_fraction() && take(&halves[split + 2]) &&
           finish(zone, value);
  }

 private:
  void restart() {
    rest_ = text_.data();
    parts_ = {};
    parts_.tm_mday = 1;
    fraction_ = 0;
    has_offset_ = false;
  }

  bool take(const char* pattern) {
    std::tm parts = parts_;
    const char* rest = ::strptime(rest_, pattern, &parts);
    if (rest == nullptr) return false;
    rest_ = rest;
    parts_ = parts;
    return true;
  }

  bool take_fraction() {
    const char* begin = rest_;
    for (Time scale = kSecond / 10; is_digit(*rest_); scale /= 10) {
      fraction_ += scale * (*rest_++ - '0');
    }
    return rest_ != begin;
  }

  bool take_time_of_day() {
    if (*rest_ != ' ' && *rest_ != 'T' && *rest_ != ',' && *rest_ != ':') return false;
    ++rest_;
    if (!take(" %H:%M") && !take(" %H")) return false;
    const bool has_minutes = rest_[-2] == ':' || rest_[-3] == ':';
    if (take(":%S") && (take(".") || take(",")) && !take_fraction()) return false;
    const bool morning = take(" AM") || take(" am");
    if (morning || take(" PM") || take(" pm")) {
      if (parts_.tm_hour < 1 || parts_.tm_hour > 12) return false;
      parts_.tm_hour = parts_.tm_hour % 12 + (morning ? 0 : 12);
    } else if (!has_minutes) {
      return false;
    }
    const bool names_utc = take(" UTC") || take(" GMT");
    has_offset_ = take(" %z") || names_utc;
    return true;
  }

  bool finish(const TimeZone& zone, Time& value) const {
    const date::year_month_day day =
        date::year(parts_.tm_year + 1900) / (parts_.tm_mon + 1) / parts_.tm_mday;
    if (*rest_ != '\0' || !day.ok() || parts_.tm_sec > 59) return false;
    const std::int64_t days = date::sys_days(day).time_since_epoch().count();
    const std::int64_t seconds =
        ((days * 24 + parts_.tm_hour) * 60 + parts_.tm_min) * 60 + parts_.tm_sec;
    Time local = 0;
    return !__builtin_mul_overflow(seconds, kSecond, &local) &&
           !__builtin_add_overflow(local, fraction_, &local) &&
           to_utc(local, has_offset_ ? parts_.tm_gmtoff * kSecond : zone.offset_at_local(local),
                  value);
  }

  std::array<char, kMaxChars> text_{};
  const char* rest_ = nullptr;
  std::tm parts_{};
  Time fraction_ = 0;
  bool has_offset_ = false;
};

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
  constexpr std::ptrdiff_t kFewestDigits = 3;
  if (std::ranges::count_if(text, is_digit) < kFewestDigits) return {};
  DateReader reader(text);
  Time value = 0;
  if ((!style.pattern.empty() && reader.read_pattern(style.pattern, style.zone, value)) ||
      read_iso(text, style.zone, value)) {
    return {DateShape::Certain, value, value};
  }
  if (!style.pattern.empty()) return {};

  Readings readings;
  const bool day_first = reader.read_usual(kDayFirstDates, style.zone, readings.day_first);
  const bool month_first = reader.read_usual(kMonthFirstDates, style.zone, readings.month_first);
  if (day_first && month_first) {
    const bool agree = readings.day_first == readings.month_first;
    readings.shape = agree ? DateShape::Symmetric : DateShape::Either;
  } else if (day_first || month_first) {
    readings.shape = day_first ? DateShape::DayFirst : DateShape::MonthFirst;
  } else if (reader.read_usual(kCertainDates, style.zone, value)) {
    return {DateShape::Certain, value, value};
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
