#pragma once

#include <optional>
#include <string>

#include "core/time.hpp"

namespace date {
class time_zone;
}

namespace braid {

/// The rules by which a place's clocks differ from UTC. Local time is UTC plus the offset.
class TimeZone {
 public:
  /// UTC.
  TimeZone() = default;
  /// A name such as `Europe/Berlin`, or an offset such as `+05:30`.
  static std::optional<TimeZone> find(const std::string& name);

  bool is_utc() const { return rules_ == nullptr && offset_ == 0; }

  Time offset_at_instant(Time instant) const;
  /// For a local time that a change of the clocks skips or repeats, the offset before the change.
  Time offset_at_local(Time local) const;

 private:
  const date::time_zone* rules_ = nullptr;
  Time offset_ = 0;
};

}  // namespace braid
