#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "core/operator.hpp"
#include "operators/io/input/source_plan.hpp"
#include "operators/io/sort/external_sort.hpp"
#include "operators/state/reorder_buffer.hpp"

namespace braid {

/// The time of one source: it stamps rows that have none, tells which rows are out of order, puts
/// the others in order as far as the readers need, and advances the stream.
class InputTimeline {
 public:
  InputTimeline(const SourcePlan& plan, Context& context);

  /// Emits or holds the rows up to the first one that is late or too far ahead, and returns their
  /// number. A batch without starts is given them.
  std::size_t admit(Batch batch, bool is_sorted);

  /// Why a row with this start was not admitted.
  RowError refusal(Time start) const;
  /// The start of a row error that happens now.
  Time now() const;

  /// No later row starts before `time`.
  void promise(Time time);
  /// Before the first row: rows will not move time, so none is late unless it breaks a promise.
  void follow_promises_alone();
  /// Lets time pass while a live input is silent. Returns how soon that is due again.
  Time wait();
  /// At the end of the input: emits some of the rows that are held, and last of all ends the
  /// stream.
  void drain();

  StateSize state() const { return sort_ ? sort_->state() : held_.state(); }
  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  void stamp(Batch& batch);
  std::size_t count_admissible(std::span<const Time> starts, bool is_sorted);
  void reach(Time start);
  bool is_too_far_ahead(Time start) const;
  void pass(Time time);
  std::string written(Time time) const;

  const SourcePlan& plan_;
  Context& context_;
  const bool checks_order_;
  Time lateness_;
  const Time max_jump_;
  bool holds_rows_;

  Time latest_ = kNever;  ///< The greatest start so far.
  Time floor_ = kNever;   ///< No row may start before this any more.
  Time promised_ = kNever;
  Time last_arrival_;  ///< On the steady clock.
  ReorderBuffer held_;
  std::optional<ExternalSort> sort_;  ///< Of a file that is sorted whole.
};

}  // namespace braid
