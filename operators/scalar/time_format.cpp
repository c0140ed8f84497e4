#include "operators/scalar/time_format.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/core.h>

#include "core/names.hpp"
#include "core/text/format.hpp"

namespace braid::scalar {
namespace {

using Civil = const CivilTime&;

constexpr std::array<Text, 12> kMonthNames{"January",   "February", "March",    "April",
                                           "May",       "June",     "July",     "August",
                                           "September", "October",  "November", "December"};
constexpr std::array<Text, 7> kDayNames{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday"};
constexpr std::array<Text, 2> kHalfDays{"AM", "PM"};

constexpr Text kWordFields = "aAbBhpzZs";
constexpr Text kWriteOnlyFields = "GVUW";

struct NumberField {
  char letter;
  std::size_t width;
  Int least;
  Int most;
  Int (*of)(Civil);
};

constexpr std::array<NumberField, 19> kNumberFields{{
    {'Y', 4, 0, 9999, [](Civil t) { return t.year; }},
    {'y', 2, 0, 99, [](Civil t) { return t.year % 100; }},
    {'m', 2, 1, 12, [](Civil t) { return t.month; }},
    {'d', 2, 1, 31, [](Civil t) { return t.day; }},
    {'e', 2, 1, 31, [](Civil t) { return t.day; }},
    {'j', 3, 1, 366, [](Civil t) { return t.day_of_year(); }},
    {'H', 2, 0, 23, [](Civil t) { return t.time_of_day / kHour; }},
    {'I', 2, 1, 12, [](Civil t) { return (t.time_of_day / kHour + 11) % 12 + 1; }},
    {'M', 2, 0, 59, [](Civil t) { return t.time_of_day / kMinute % 60; }},
    {'S', 2, 0, 59, [](Civil t) { return t.time_of_day / kSecond % 60; }},
    {'g', 3, 0, kSecond, [](Civil t) { return t.time_of_day % kSecond / kMillisecond; }},
    {'f', 6, 0, kSecond, [](Civil t) { return t.time_of_day % kSecond / kMicrosecond; }},
    {'n', 9, 0, kSecond, [](Civil t) { return t.time_of_day % kSecond; }},
    {'w', 1, 0, 6, [](Civil t) { return t.day_of_week(); }},
    {'u', 1, 1, 7, [](Civil t) { return t.iso_day_of_week(); }},
    {'G', 4, 0, 9999, [](Civil t) { return t.iso_year(); }},
    {'V', 2, 1, 53, [](Civil t) { return t.iso_week(); }},
    {'U', 2, 0, 53, [](Civil t) { return (t.day_of_year() + 6 - t.day_of_week()) / 7; }},
    {'W', 2, 0, 53, [](Civil t) { return (t.day_of_year() + 7 - t.iso_day_of_week()) / 7; }},
}};

const NumberField* find_number_field(char letter) {
  const auto* found =
      std::find_if(kNumberFields.begin(), kNumberFields.end(),
                   [&](const NumberField& field) { return field.letter == letter; });
  return found != kNumberFields.end() ? found : nullptr;
}

/// What a field that stands for several others stands for; else empty.
Text expansion_of(char letter) {
  if (letter == 'c') return "%Y-%m-%d %H:%M:%S";
  if (letter == 'x' || letter == 'F') return "%Y-%m-%d";
  if (letter == 'X' || letter == 'T') return "%H:%M:%S";
  if (letter == 'R') return "%H:%M";
  return letter == 'D' ? "%m/%d/%y" : "";
}

/// The strftime field for `count` times a letter of Java's; else empty.
Text field_of_java(char letter, std::size_t count) {
  if (letter == 'y') return count == 2 ? "y" : "Y";
  if (letter == 'M' && count > 2) return count == 3 ? "b" : "B";
  if (letter == 'E') return count > 3 ? "A" : "a";
  if (letter == 'S') return count <= 3 ? "g" : (count <= 6 ? "f" : "n");
  constexpr Text kJava = "MdHhmsDwuaZXz";
  constexpr Text kStrftime = "mdHIMSjVupzzZ";
  const std::size_t at = kJava.find(letter);
  return at != Text::npos ? kStrftime.substr(at, 1) : "";
}

void write_number(Int value, std::size_t width, char filler, std::string& out) {
  char digits[kMaxValueChars];
  const Text text(digits, format_bigint(value, digits));
  out.append(width - std::min(width, text.size()), filler).append(text);
}

void write_offset(Time offset, std::string& out) {
  const Int minutes = std::abs(offset) / kMinute;
  out += offset < 0 ? '-' : '+';
  write_number(minutes / 60, 2, '0', out);
  if (minutes % 60 != 0) write_number(minutes % 60, 2, '0', out.append(":"));
}

void write_word(char letter, Time instant, Civil civil, Time offset, std::string& out) {
  const std::size_t length = letter == 'A' || letter == 'B' ? Text::npos : 3;
  if (letter == 'a' || letter == 'A') {
    out += kDayNames[civil.day_of_week()].substr(0, length);
  } else if (letter == 'p') {
    out += kHalfDays[civil.time_of_day / (12 * kHour)];
  } else if (letter == 's') {
    write_number(floor_div(instant, kSecond), 0, '0', out);
  } else if (letter == 'Z' && offset == 0) {
    out += "UTC";
  } else if (letter == 'z' || letter == 'Z') {
    write_offset(offset, out);
  } else {
    out += kMonthNames[civil.month - 1].substr(0, length);
  }
}

bool is_blank(char c) {
  return std::isspace(static_cast<unsigned char>(c)) != 0;
}

/// Takes fields off the front of a text, and remembers what they say.
class FieldReader {
 public:
  explicit FieldReader(Text text) : text_(trimmed(text)) {}

  /// A blank in the format stands for any number of them.
  bool read_character(char expected) {
    if (!is_blank(expected)) return take(expected);
    text_ = trimmed(text_);
    return true;
  }

  bool read_field(char letter) {
    if (const NumberField* field = find_number_field(letter)) return read_number(*field);
    if (letter == 'z' || letter == 'Z') return read_offset();
    if (letter == 's') return read_epoch();
    if (letter == 'a' || letter == 'A') return take_name(kDayNames).has_value();
    if (letter == 'p') return (half_day_ = take_name(kHalfDays)).has_value();
    const std::optional<Int> month = take_name(kMonthNames);
    civil_.month = month.value_or(0) + 1;
    return month.has_value();
  }

  std::optional<Time> finish(const TimeZone& zone) const {
    if (!text_.empty()) return std::nullopt;
    CivilTime civil = civil_;
    if (day_of_year_) {
      civil = CivilTime::of_day(CivilTime{civil_.year}.days_since_1970() + *day_of_year_ - 1);
      if (civil.year != civil_.year) return std::nullopt;
    }
    if (half_day_ && hour_ > 12) return std::nullopt;
    const Int hour = half_day_ ? hour_ % 12 + 12 * *half_day_ : hour_;
    civil.time_of_day = civil_.time_of_day + hour * kHour - offset_.value_or(0);
    return civil.instant(offset_ ? TimeZone() : zone);
  }

 private:
  bool take(char expected) {
    if (!text_.starts_with(expected)) return false;
    text_.remove_prefix(1);
    return true;
  }

  /// Returns how many digits there were.
  std::size_t take_digits(std::size_t most, Int& value) {
    std::size_t count = 0;
    for (value = 0; count < most && !text_.empty() && text_[0] >= '0' && text_[0] <= '9'; ++count) {
      value = value * 10 + (text_[0] - '0');
      text_.remove_prefix(1);
    }
    return count;
  }

  /// A name, whole or by its first three letters.
  std::optional<Int> take_name(std::span<const Text> names) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (const Text spelling : {names[i], names[i].substr(0, 3)}) {
        if (!same_name(text_.substr(0, spelling.size()), spelling)) continue;
        text_.remove_prefix(spelling.size());
        return static_cast<Int>(i);
      }
    }
    return std::nullopt;
  }

  bool read_number(const NumberField& field) {
    const bool is_fraction = field.most == kSecond;
    text_ = trimmed(text_);
    Int value = 0;
    std::size_t digits = take_digits(is_fraction ? 9 : field.width, value);
    if (digits == 0 || value < field.least || value > field.most) return false;
    for (; is_fraction && digits < 9; ++digits) value *= 10;
    const char letter = field.letter;
    if (letter == 'Y') civil_.year = value;
    if (letter == 'y') civil_.year = value + (value < 69 ? 2000 : 1900);
    if (letter == 'm') civil_.month = value;
    if (letter == 'd' || letter == 'e') civil_.day = value;
    if (letter == 'j') day_of_year_ = value;
    if (letter == 'H' || letter == 'I') hour_ = value;
    if (letter == 'M') civil_.time_of_day += value * kMinute;
    if (letter == 'S') civil_.time_of_day += value * kSecond;
    if (is_fraction) civil_.time_of_day += value;
    return true;
  }

  bool read_offset() {
    constexpr std::array<Text, 3> kUtcNames{"UTC", "GMT", "Z"};
    offset_ = 0;
    const bool has_name = take_name(kUtcNames).has_value();
    const bool is_behind = take('-');
    if (!is_behind && !take('+')) return has_name;
    Int hours = 0;
    Int minutes = 0;
    if (take_digits(2, hours) == 0) return false;
    const bool has_colon = take(':');
    const std::size_t digits = take_digits(2, minutes);
    offset_ = (hours * kHour + minutes * kMinute) * (is_behind ? -1 : 1);
    return hours < 24 && minutes < 60 && (digits == 2 || (digits == 0 && !has_colon));
  }

  bool read_epoch() {
    constexpr Int kSecondsOfDay = kDay / kSecond;
    const bool is_negative = take('-');
    Int seconds = 0;
    if (take_digits(10, seconds) == 0) return false;
    if (is_negative) seconds = -seconds;
    civil_ = CivilTime::of_day(floor_div(seconds, kSecondsOfDay));
    civil_.time_of_day = floor_mod(seconds, kSecondsOfDay) * kSecond;
    offset_ = 0;
    return true;
  }

  Text text_;
  CivilTime civil_{1900};  ///< Its time of day lacks the hour.
  Int hour_ = 0;
  std::optional<Int> half_day_;
  std::optional<Int> day_of_year_;
  std::optional<Time> offset_;
};

}  // namespace

TimeFormat TimeFormat::from_strftime(Text format, const Span& span) {
  TimeFormat result;
  for (std::size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%' || format.substr(i).starts_with("%%")) {
      result.pieces_.push_back({format[i]});
      i += format[i] == '%' ? 1 : 0;
      continue;
    }
    const std::size_t start = i;
    const bool is_padded = !format.substr(i).starts_with("%-");
    i += is_padded ? 1 : 2;
    const char letter = i < format.size() ? format[i] : '\0';
    if (const Text expansion = expansion_of(letter); !expansion.empty()) {
      const std::vector<Piece> parts = from_strftime(expansion, span).pieces_;
      result.pieces_.insert(result.pieces_.end(), parts.begin(), parts.end());
    } else if (find_number_field(letter) != nullptr || kWordFields.find(letter) != Text::npos) {
      result.pieces_.push_back({letter, true, is_padded});
    } else {
      throw ScriptError(
          span, fmt::format("unknown field {} in the format", format.substr(start, i + 1 - start)),
          "`braid functions STRFTIME` lists the fields; write %% for a percent sign");
    }
  }
  return result;
}

TimeFormat TimeFormat::from_java(Text format, const Span& span) {
  TimeFormat result;
  bool is_quoted = false;
  while (!format.empty()) {
    const char letter = format[0];
    std::size_t count = 1;
    if (format.starts_with("''")) {
      result.pieces_.push_back({letter});
      count = 2;
    } else if (letter == '\'') {
      is_quoted = !is_quoted;
    } else if (is_quoted || std::isalpha(static_cast<unsigned char>(letter)) == 0) {
      result.pieces_.push_back({letter});
    } else {
      count = std::min(format.find_first_not_of(letter), format.size());
      const Text field = field_of_java(letter, count);
      if (field.empty()) {
        throw ScriptError(span, fmt::format("unknown field {} in the format", letter),
                          "write it like yyyy-MM-dd HH:mm:ss.SSS, with other letters in quotes");
      }
      result.pieces_.push_back({field[0], true, count > 1});
    }
    format.remove_prefix(count);
  }
  return result;
}

void TimeFormat::require_readable(const Span& span) const {
  for (const Piece& piece : pieces_) {
    if (piece.is_field && kWriteOnlyFields.find(piece.letter) != Text::npos) {
      throw ScriptError(span, "a time cannot be read from the number of its week",
                        "use the month and the day, or the day of the year");
    }
  }
}

void TimeFormat::write(Time instant, const TimeZone& zone, std::string& out) const {
  const CivilTime civil = CivilTime::at(instant, zone);
  for (const Piece& piece : pieces_) {
    if (!piece.is_field) {
      out += piece.letter;
    } else if (const NumberField* field = find_number_field(piece.letter)) {
      write_number(field->of(civil), piece.is_padded ? field->width : 0,
                   piece.letter == 'e' ? ' ' : '0', out);
    } else {
      write_word(piece.letter, instant, civil, zone.offset_at_instant(instant), out);
    }
  }
}

std::optional<Time> TimeFormat::read(Text text, const TimeZone& zone) const {
  FieldReader reader(text);
  for (const Piece& piece : pieces_) {
    if (!(piece.is_field ? reader.read_field(piece.letter) : reader.read_character(piece.letter))) {
      return std::nullopt;
    }
  }
  return reader.finish(zone);
}

}  // namespace braid::scalar
