#include "core/time_zone.hpp"

#include <date/tz.h>

#include "core/names.hpp"
#include "core/text/parse.hpp"

namespace braid {
namespace {

/// The system's tables list the changes of the clocks only until 2037. A later time gets the offset
/// of the last listed year in which its date falls on the same day of the week.
std::chrono::seconds within_tables(Time time) {
  constexpr date::year kLastListed{2037};
  const std::chrono::seconds second(floor_div(time, kSecond));
  const date::sys_days day(date::floor<date::days>(second));
  const date::year_month_day civil(day);
  if (civil.year() <= kLastListed) return second;
  for (date::year year = kLastListed;; --year) {
    const date::sys_days twin = year / civil.month() / civil.day();
    if (date::weekday(twin) == date::weekday(day)) return second - (day - twin);
  }
}

}  // namespace

std::optional<TimeZone> TimeZone::find(const std::string& name) {
  TimeZone zone;
  if (Time midnight = 0; parse_timestamp("1970-01-01T00:00:00 " + upper_case(name), midnight)) {
    zone.offset_ = -midnight;
    return zone;
  }
  try {
    zone.rules_ = date::locate_zone(name);
    return zone;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

Time TimeZone::offset_at_instant(Time instant) const {
  if (rules_ == nullptr) return offset_;
  const date::sys_seconds second(within_tables(instant));
  return rules_->get_info(second).offset.count() * kSecond;
}

Time TimeZone::offset_at_local(Time local) const {
  if (rules_ == nullptr) return offset_;
  const date::local_seconds second(within_tables(local));
  return rules_->get_info(second).first.offset.count() * kSecond;
}

}  // namespace braid
