#include "operators/aggregate/windows/window_grid.hpp"

#include <date/tz.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/names.hpp"
#include "core/text/parse.hpp"

namespace braid {
namespace {

using std::chrono::seconds;

/// The zone databases of operating systems list changes up to here.
constexpr date::sys_seconds kLastListedChange = date::sys_days{date::year{2038} / 1 / 1};

Time length_of(seconds duration) {
  return duration.count() * kSecond;
}

Time saturated(__int128 time) {
  return static_cast<Time>(std::clamp<__int128>(time, kNever, kForever));
}

/// How far `+02:00`, `-0330`, `UTC+2` or `Z` is ahead of UTC.
std::optional<Time> parse_utc_offset(std::string_view name) {
  if (same_name(name.substr(0, 3), "UTC") || same_name(name.substr(0, 3), "GMT")) {
    name.remove_prefix(3);
    if (name.empty()) return 0;
  }
  if (name != "Z" && !name.starts_with('+') && !name.starts_with('-')) return std::nullopt;
  std::string offset(name);
  if (offset.size() == 2 || offset.find(':') == 2) offset.insert(1, "0");
  Time midnight = 0;
  if (!parse_timestamp("1970-01-01T00:00:00" + offset, midnight)) return std::nullopt;
  return -midnight;
}

const date::time_zone& find_zone(const std::string& name, const Span& span) {
  std::vector<std::string> names;
  try {
    for (const date::time_zone& zone : date::get_tzdb().zones) {
      if (same_name(zone.name(), name)) return zone;
      names.push_back(zone.name());
    }
  } catch (const std::runtime_error& error) {
    throw ScriptError(span, fmt::format("cannot read the time zone database: {}", error.what()),
                      "install tzdata, or give an offset such as '+02:00'");
  }
  const std::string nearest = suggest(name, names, "time zones");
  throw ScriptError(span, fmt::format("unknown time zone '{}'", name),
                    nearest.ends_with('?')
                        ? nearest
                        : "give a name such as 'Europe/Berlin', or an offset such as '+02:00'");
}

}  // namespace

void WindowGrid::align_to_zone(const std::string& name, const Span& span) {
  if (const std::optional<Time> ahead = parse_utc_offset(name)) {
    offset_ = offset_ % slide_ - *ahead;
    return;
  }
  const date::time_zone& zone = find_zone(name, span);
  date::sys_info period = zone.get_info(date::sys_seconds{});
  const Time first = length_of(period.offset);
  TimeRange offsets{first, first};
  bool edges_stay = true;
  while (period.end < kLastListedChange) {
    period = zone.get_info(period.end);
    const Time ahead = length_of(period.offset);
    offsets = offsets.hull({ahead, ahead});
    edges_stay = edges_stay && (ahead - first) % slide_ == 0;
  }
  // Hours and minutes keep their length: the hour that the clocks repeat is two windows.
  if (edges_stay && size_ < kDay) {
    offset_ = offset_ % slide_ - first;
    return;
  }
  zone_ = &zone;
  // Older changes, which the loop does not visit, stay within an hour or two of these.
  zone_spread_ = offsets.high - offsets.low + 2 * kHour;
}

// The latest that the clock has shown, so it stands still through an hour that is repeated.
WindowGrid::Reading WindowGrid::reading_at(Time instant) const {
  Reading reading = instant;
  if (zone_ != nullptr) {
    const date::sys_seconds second{seconds{floor_div(instant, kSecond)}};
    const date::sys_info period = zone_->get_info(second);
    reading += length_of(period.offset);
    if (period.begin > second - date::days{2}) {
      const seconds before = zone_->get_info(period.begin - seconds{1}).offset;
      const Reading last_shown = Reading{(period.begin.time_since_epoch() + before).count()};
      reading = std::max(reading, last_shown * kSecond - 1);
    }
  }
  return reading - offset_;
}

Time WindowGrid::edge_at(Reading reading) const {
  const Time local = saturated(reading + offset_);
  if (zone_ == nullptr || local == kNever || local == kForever) return local;
  const date::local_info info =
      zone_->get_info(date::local_seconds{seconds{floor_div(local, kSecond)}});
  if (info.result == date::local_info::nonexistent) {
    return length_of(info.first.end.time_since_epoch());
  }
  return shifted(local, -length_of(info.first.offset));
}

WindowGrid::Reading WindowGrid::last_start_up_to(Reading reading) const {
  const Reading past = reading % slide_;
  return reading - (past < 0 ? past + slide_ : past);
}

TimeRange WindowGrid::windows_at(Time instant, std::vector<Window>& windows) const {
  windows.clear();
  if (instant <= kBeforeTime || instant == kForever) return {instant, instant};
  const Reading now = reading_at(instant);
  const Reading last = last_start_up_to(now);
  const Reading first = size_ == slide_ ? last : last_start_up_to(now - size_) + slide_;
  for (Reading start = first; start <= last; start += slide_) {
    const Window window{edge_at(start), edge_at(start + size_)};
    if (window.start > kBeforeTime && window.end != kForever) windows.push_back(window);
  }
  return {edge_at(std::max(last, first - slide_ + size_)),
          edge_at(std::min(last + slide_, first + size_)) - 1};
}

Time WindowGrid::end_of(Time start) const {
  if (zone_ == nullptr) return shifted(start, size_);
  return edge_at(last_start_up_to(reading_at(start)) + size_);
}

Time WindowGrid::start_of(Time end) const {
  if (zone_ == nullptr) return shifted(end, -size_);
  return edge_at(last_start_up_to(reading_at(end - 1) - size_) + slide_);
}

TimeRange WindowGrid::lengths() const {
  return {std::max<Time>(1, size_ - zone_spread_), shifted(size_, zone_spread_)};
}

}  // namespace braid
