#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "operators/join/join_state.hpp"

namespace braid {

/// One row's search through the other side: a chain, as it stood when the row's turn came.
struct Probe {
  RowNumber row;
  RowNumber next;    ///< The newest candidate that has not been looked at.
  RowNumber oldest;  ///< The rows before this one have expired.
  std::uint64_t hash;
  Time start;
  Time latest;  ///< No partner starts after this.
};

/// Finds, for the rows of one side, the rows of the other that have their hash and fit in time.
///
/// It works in two passes, so that the cache misses of many rows overlap. The first goes through
/// the rows in order, links the other side's rows as they come into view, and notes where each
/// chain begins. The second walks the chains, whose older links the first pass never changes.
class Prober {
 public:
  struct Settings {
    Time lookahead = 0;
    bool eager = false;
    bool keys_can_fail = false;
    bool has_band = false;
    /// An element join's right side: a row that is still kept leaves equal starts to the left side.
    bool yields_ties = false;
  };

  Prober(JoinState& own, JoinState& other, Settings settings)
      : own_(own), other_(other), settings_(settings) {}

  /// The first pass, for this side's rows up to `end`. Leaves out the rows that have no candidate.
  /// `time` is how far this side's input has come.
  std::vector<Probe>& prepare(RowNumber end, Time time, bool other_has_failed_keys);

  /// Appends all the candidates of a probe, oldest first.
  void collect(const Probe& probe, std::vector<RowNumber>& candidates);
  /// Appends the next `count` candidates, newest first, and moves the probe past them. No probe
  /// that is still under way starts before `earliest`.
  void collect_newest(Probe& probe, std::size_t count, Time earliest,
                      std::vector<RowNumber>& candidates);

  void prefetch(const Probe& probe) const { __builtin_prefetch(&other_[probe.next]); }

 private:
  void move_view_to(RowNumber row, Time start);
  bool fits(const Entry& entry, const Probe& probe) const {
    return entry.until > probe.start && entry.start <= probe.latest;
  }
  bool scans_all(const Probe& probe) const;

  JoinState& own_;
  JoinState& other_;
  Settings settings_;
  Time time_ = kNever;
  std::vector<Probe> probes_;
};

}  // namespace braid
