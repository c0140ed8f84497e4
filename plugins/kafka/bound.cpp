#include "plugins/kafka/bound.hpp"

#include <strings.h>

#include <charconv>
#include <chrono>
#include <ctime>

namespace kafka {
namespace {

std::optional<std::int64_t> parse_offset(std::string_view text) {
  std::int64_t offset = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), offset);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size() || offset < 0) return {};
  return offset;
}

/// Reads what `format` describes, if it is there, and moves past it.
bool consume(const char*& text, const char* format, std::tm& fields) {
  const char* const rest = ::strptime(text, format, &fields);
  if (rest != nullptr) text = rest;
  return rest != nullptr;
}

std::chrono::milliseconds consume_fraction(const char*& text) {
  std::chrono::milliseconds fraction{0};
  if (*text != '.') return fraction;
  ++text;
  for (int weight = 100; *text >= '0' && *text <= '9'; ++text, weight /= 10) {
    fraction += std::chrono::milliseconds((*text - '0') * weight);
  }
  return fraction;
}

/// An ISO 8601 date or time, in UTC unless it has an offset.
std::optional<std::int64_t> parse_time(const char* text) {
  using namespace std::chrono;
  std::tm fields{};
  milliseconds fraction{0};
  if (!consume(text, "%Y-%m-%d", fields)) return {};
  if (*text == 'T' || *text == ' ') {
    if (!consume(++text, "%H:%M", fields)) return {};
    if (consume(text, ":%S", fields)) fraction = consume_fraction(text);
    consume(text, "%z", fields);
  }
  const year_month_day date = year(fields.tm_year + 1900) / (fields.tm_mon + 1) / fields.tm_mday;
  const milliseconds time = sys_days(date).time_since_epoch() + hours(fields.tm_hour) +
                            minutes(fields.tm_min) + seconds(fields.tm_sec - fields.tm_gmtoff) +
                            fraction;
  if (*text != '\0' || !date.ok() || time.count() < 0) return {};
  return time.count();
}

}  // namespace

Bound Bound::of(const braid::plugin::Setup& setup, const char* option) {
  if (!setup.find(option)) return {};
  const std::string text(setup.text(option));
  if (::strcasecmp(text.c_str(), "earliest") == 0) return {Kind::earliest};
  if (::strcasecmp(text.c_str(), "latest") == 0) return {Kind::latest};
  if (::strcasecmp(text.c_str(), "committed") == 0) return {Kind::committed};
  if (const auto offset = parse_offset(text)) return {Kind::offset, *offset};
  if (const auto time = parse_time(text.c_str())) return {Kind::time, *time};
  throw braid::plugin::BadArgument(
      option, "'" + text + "' is no place in a partition; " + option +
                  " is 'earliest', 'latest', 'committed', an offset, or a time since 1970 such " +
                  "as '2025-03-01T09:00:00Z'");
}

}  // namespace kafka
