#include "operators/state/reorder_buffer.hpp"

#include <algorithm>

#include "core/saved_state.hpp"
#include "operators/state/start_order.hpp"

namespace braid {
namespace {

/// About the most rows that are sorted at once, so that a large release needs little extra memory.
constexpr std::size_t kPieceRows = std::size_t{1} << 16;

bool ends_later(const Closing& a, const Closing& b) {
  return a.end > b.end;
}

}  // namespace

bool ReorderBuffer::starts_later(const Run& a, const Run& b) {
  return a.batch.starts()[a.next] > b.batch.starts()[b.next];
}

Batch ReorderBuffer::sorted(const Batch& batch) const {
  const Time* starts = batch.starts();
  const auto ranks = std::span(batch.columns).last(rank_columns_);
  const auto before = [&](std::uint32_t a, std::uint32_t b) {
    if (starts[a] != starts[b]) return starts[a] < starts[b];
    for (const Column& rank : ranks) {
      const auto* values = rank.values<std::int64_t>();
      if (values[a] != values[b]) return values[a] < values[b];
    }
    return a < b;
  };
  std::uint32_t row = 1;
  while (row < batch.rows && before(row - 1, row)) ++row;
  if (row >= batch.rows) return batch;

  Selection order = order_by_start(starts, batch.rows);
  for (auto first = order.begin(); !ranks.empty() && first != order.end();) {
    const auto last = std::find_if(
        first, order.end(), [&](std::uint32_t other) { return starts[other] != starts[*first]; });
    std::sort(first, last, before);
    first = last;
  }
  return batch.gather(order);
}

void ReorderBuffer::add(const Batch& batch) {
  if (batch.rows == 0) return;
  Run run{sorted(batch), 0, arrivals_++};
  for (Column& column : run.batch.columns) {
    // A waiting row must not pin the whole block of input that its text points into.
    if (column.type() == TypeId::String) column = Column::concatenate({&column, 1});
  }
  state_ = state_ + StateSize{run.batch.rows, run.batch.bytes()};
  runs_.push_back(std::move(run));
  std::push_heap(runs_.begin(), runs_.end(), starts_later);
}

void ReorderBuffer::add(std::span<const Closing> closings) {
  for (const Closing& closing : closings) {
    closings_.push_back(closing);
    std::push_heap(closings_.begin(), closings_.end(), ends_later);
  }
}

/// A time after the earliest row and up to `time`, before which about one piece of rows starts.
Time ReorderBuffer::piece_limit(Time time) const {
  if (state_.rows <= 2 * kPieceRows) return time;
  // Walks down the heap from its root, in steps of `stride` rows per run, earliest first.
  struct Step {
    Time start;
    std::size_t run;
    std::size_t row;
  };
  const auto later = [](const Step& a, const Step& b) { return a.start > b.start; };
  const std::size_t piece = std::max(kPieceRows, state_.rows / 32);
  const std::size_t stride = std::max<std::size_t>(piece / runs_.size(), 1);
  std::vector<Step> steps;
  const auto visit = [&](std::size_t run, std::size_t row) {
    if (row >= runs_[run].batch.rows) return;
    steps.push_back({runs_[run].batch.starts()[row], run, row});
    std::push_heap(steps.begin(), steps.end(), later);
  };
  visit(0, runs_[0].next);
  for (std::size_t counted = 0; !steps.empty() && steps.front().start < time;) {
    std::pop_heap(steps.begin(), steps.end(), later);
    const Step step = steps.back();
    steps.pop_back();
    counted += std::min(stride, runs_[step.run].batch.rows - step.row);
    if (counted >= piece) return step.start + 1;
    visit(step.run, step.row + stride);
    if (step.row != runs_[step.run].next) continue;
    for (const std::size_t child : {2 * step.run + 1, 2 * step.run + 2}) {
      if (child < runs_.size()) visit(child, runs_[child].next);
    }
  }
  return time;
}

Batch ReorderBuffer::take_before(Time time) {
  std::vector<Run> due;
  while (!runs_.empty() && runs_.front().batch.starts()[runs_.front().next] < time) {
    std::pop_heap(runs_.begin(), runs_.end(), starts_later);
    due.push_back(std::move(runs_.back()));
    runs_.pop_back();
  }
  std::sort(due.begin(), due.end(),
            [](const Run& a, const Run& b) { return a.arrival < b.arrival; });
  std::vector<Batch> parts;
  for (Run& run : due) {
    const Time* starts = run.batch.starts();
    const std::size_t end =
        std::lower_bound(starts + run.next, starts + run.batch.rows, time) - starts;
    parts.push_back(run.batch.slice(run.next, end - run.next));
    state_.rows -= end - run.next;
    run.next = end;
    if (end == run.batch.rows) {
      state_.bytes -= run.batch.bytes();
      continue;
    }
    runs_.push_back(std::move(run));
    std::push_heap(runs_.begin(), runs_.end(), starts_later);
  }
  return parts.size() == 1 ? parts.front() : sorted(Batch::concatenate(parts));
}

void ReorderBuffer::release(Time time, std::size_t batch_rows,
                            const std::function<void(const Batch&)>& take) {
  while (!runs_.empty() && runs_.front().batch.starts()[runs_.front().next] < time) {
    Batch piece = take_before(piece_limit(time));
    piece.columns.resize(piece.columns.size() - rank_columns_);
    for (std::size_t first = 0; first < piece.rows; first += batch_rows) {
      take(piece.slice(first, std::min(batch_rows, piece.rows - first)));
    }
  }
}

void ReorderBuffer::release(Time time, Context& context) {
  release(time, context.batch_rows(), [&](const Batch& batch) { context.emit(batch); });
  std::vector<Closing> due;
  while (!closings_.empty() && closings_.front().end <= time) {
    std::pop_heap(closings_.begin(), closings_.end(), ends_later);
    due.push_back(closings_.back());
    closings_.pop_back();
  }
  if (!due.empty()) context.close(due);
  context.advance(time);
}

void ReorderBuffer::save(StateWriter& out) const {
  std::vector<const Run*> runs;
  runs.reserve(runs_.size());
  for (const Run& run : runs_) runs.push_back(&run);
  std::sort(runs.begin(), runs.end(),
            [](const Run* a, const Run* b) { return a->arrival < b->arrival; });
  out(runs.size());
  for (const Run* run : runs) out(run->batch.slice(run->next, run->batch.rows - run->next));
  out(closings_);
}

void ReorderBuffer::restore(StateReader& in) {
  for (std::size_t runs = in.take_count(); runs > 0; --runs) add(in.take<Batch>());
  add(in.take<std::vector<Closing>>());
}

}  // namespace braid
