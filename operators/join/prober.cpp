#include "operators/join/prober.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "operators/join/intake.hpp"

namespace braid {
namespace {

constexpr RowNumber kPrefetchDistance = 16;

}  // namespace

/// Expires and links the other side's rows for a probe by `row`. Both only ever move forward.
inline void Prober::move_view_to(RowNumber row, Time start) {
  const RowNumber end = other_.end();
  // Eager rows may come in any order, so only their input's time shows what has expired.
  const Time now = settings_.eager ? time_ : start;
  const Time visible = shifted(start, settings_.lookahead);
  RowNumber expired = other_.cursors.expired;
  RowNumber linked = other_.cursors.linked;
  if (settings_.has_band) {
    const ValueRange band = own_.range(row);
    while (expired < end && (other_.range(expired).high < band.low || other_[expired].until <= now))
      ++expired;
    linked = std::max(linked, expired);
    while (linked < end && other_.range(linked).low <= band.high &&
           other_[linked].start <= visible) {
      other_.link(linked++);
    }
  } else {
    while (expired < end && other_[expired].until <= now) ++expired;
    for (linked = std::max(linked, expired); linked < end && other_[linked].start <= visible;
         ++linked) {
      if (linked + kPrefetchDistance < end) {
        __builtin_prefetch(&other_.bucket(other_[linked + kPrefetchDistance].hash));
      }
      other_.link(linked);
    }
  }
  other_.cursors.expired = expired;
  other_.cursors.linked = linked;
}

std::vector<Probe>& Prober::prepare(RowNumber end, Time time, bool other_has_failed_keys) {
  time_ = time;
  other_.reserve_buckets();
  const RowNumber first = std::exchange(own_.cursors.probed, end);
  probes_.resize((end - first) * (other_has_failed_keys ? 2 : 1));
  Probe* out = probes_.data();
  Time viewed = kNever;
  for (RowNumber row = first; row < end; ++row) {
    if (row + kPrefetchDistance < end)
      __builtin_prefetch(&other_.bucket(own_[row + kPrefetchDistance].hash));
    const Entry& entry = own_[row];
    if (!entry.is_matchable()) continue;
    if (entry.start != viewed || settings_.has_band) move_view_to(row, entry.start);
    viewed = entry.start;

    // Rows that start later are in view only with a lookahead, and must start while this one lasts.
    Time latest = settings_.lookahead > 0 ? shifted(entry.until, -1) : entry.start;
    if (settings_.yields_ties && entry.until > entry.start) --latest;
    const RowNumber oldest = other_.cursors.expired;
    const auto add = [&](std::uint64_t hash, RowNumber newest) {
      *out = {row, newest, oldest, hash, entry.start, latest};
      out += newest >= oldest ? 1 : 0;
    };
    if (settings_.keys_can_fail && entry.hash == kFailedKey) {
      add(kFailedKey, other_.cursors.linked - 1);
      continue;
    }
    add(entry.hash, other_.bucket(entry.hash));
    if (other_has_failed_keys) add(kFailedKey, other_.bucket(kFailedKey));
  }
  probes_.resize(out - probes_.data());
  return probes_;
}

bool Prober::scans_all(const Probe& probe) const {
  return settings_.keys_can_fail && own_[probe.row].hash == kFailedKey;
}

void Prober::collect(const Probe& probe, std::vector<RowNumber>& candidates) {
  const auto before = static_cast<std::ptrdiff_t>(candidates.size());
  const bool all_fit = !other_.layout().is_keyed && other_.expires_in_order() &&
                       settings_.lookahead <= 0 && !settings_.yields_ties;
  if (all_fit) {
    candidates.resize(before + probe.next + 1 - probe.oldest);
    std::iota(candidates.begin() + before, candidates.end(), probe.oldest);
    return;
  }
  Probe rest = probe;
  collect_newest(rest, std::numeric_limits<std::size_t>::max(), probe.start, candidates);
  std::reverse(candidates.begin() + before, candidates.end());
}

void Prober::collect_newest(Probe& probe, std::size_t count, Time earliest,
                            std::vector<RowNumber>& candidates) {
  if (scans_all(probe)) {
    for (; probe.next >= probe.oldest && count > 0; --probe.next) {
      if (!fits(other_[probe.next], probe)) continue;
      candidates.push_back(probe.next);
      --count;
    }
    return;
  }
  // Dead rows are cut out of the chain on the way, so that each is stepped over only once.
  const Time dead_by = settings_.eager ? time_ : earliest;
  RowNumber* link = nullptr;
  RowNumber row = probe.next;
  while (row >= probe.oldest && count > 0) {
    Entry& entry = other_[row];
    if (link != nullptr && entry.until <= dead_by) {
      row = *link = entry.previous;
      continue;
    }
    if (entry.hash == probe.hash && fits(entry, probe)) {
      candidates.push_back(row);
      --count;
    }
    link = &entry.previous;
    row = entry.previous;
  }
  probe.next = row;
}

}  // namespace braid
