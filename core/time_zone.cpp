#include "core/time_zone.hpp"

#include <date/tz.h>

#include "core/names.hpp"
#include "core/text/parse.hpp"

namespace braid {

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
  const date::sys_seconds second{std::chrono::seconds(floor_div(instant, kSecond))};
  return rules_->get_info(second).offset.count() * kSecond;
}

Time TimeZone::offset_at_local(Time local) const {
  if (rules_ == nullptr) return offset_;
  const date::local_seconds second{std::chrono::seconds(floor_div(local, kSecond))};
  return rules_->get_info(second).first.offset.count() * kSecond;
}

}  // namespace braid
