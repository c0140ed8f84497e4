#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "operators/io/input/source_plan.hpp"
#include "operators/io/messages/transport.hpp"
#include "operators/state/reorder_buffer.hpp"

namespace braid::messages {

/// The time of a source whose partitions each have an order of their own. A row is late, or too far
/// ahead, by the rows of its partition alone, and the source's time is that of the partition which
/// is furthest behind. A closed or idle one does not count; when all are idle, time follows the
/// wall clock from the latest row.
class PartitionTimes {
 public:
  PartitionTimes(const SourcePlan& plan, Context& context);
  ~PartitionTimes();

  /// Takes note of a receipt's partitions, before its rows.
  void update(const Receipt& receipt);
  /// Takes the rows up to the first one that is late or too far ahead, and returns their number.
  std::size_t admit(std::size_t partition, const Batch& rows);
  /// Why a row with this start was not admitted.
  RowError refusal(std::size_t partition, Time start) const;

  /// After a receipt's rows: emits those that are due, and advances. Returns how soon silence alone
  /// makes that necessary again.
  Time advance();
  void finish();

  Time time() const { return time_; }
  /// The start of a row error that happens now in the partition.
  Time now(std::size_t partition) const;
  /// Whether the partition's time is past that of one which still has a backlog.
  bool is_ahead(std::size_t partition) const;

  StateSize state() const { return held_.state(); }
  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  class Lane;

  Lane& lane_of(std::size_t partition) const;
  void add_lanes(std::size_t count);
  void pass(Time time);
  Time watch_for_stall(const Lane& slowest, Time now);

  const SourcePlan& plan_;
  Context& context_;
  const bool holds_rows_;
  const Time idle_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  ReorderBuffer held_;
  Time time_ = kNever;
  Time backlog_time_ = kForever;  ///< The least time of a partition that is behind.
  Time furthest_ = kNever;        ///< The greatest time of any.
  Time updated_at_ = monotonic_time();
  bool has_warned_ = false;
};

}  // namespace braid::messages
