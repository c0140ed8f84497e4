#include "runtime/split/recorded_call.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/expr/evaluate.hpp"
#include "core/saved_state.hpp"
#include "operators/state/key_hash.hpp"

namespace braid {

RecordedCall::RecordedCall(std::size_t port, Batch batch, std::int64_t position)
    : port_(port), batch_(std::move(batch)), position_(position) {}

RecordedCall::RecordedCall(std::size_t port, std::span<const Closing> closings)
    : port_(port), closings_(closings.begin(), closings.end()) {}

RecordedCall::RecordedCall(std::size_t port, Time time) : port_(port), time_(time) {}

void RecordedCall::deal(const Splitting& splitting, std::size_t shards) {
  if (batch_.rows == 0) return;
  const std::lock_guard lock(dealing_);
  if (shard_begins_.empty()) sort_by_shard(splitting.keys[port_], shards);
}

void RecordedCall::sort_by_shard(std::span<const ExprPtr> keys, std::size_t shards) {
  const std::size_t rows = batch_.rows;
  Failures none;
  std::vector<Column> values;
  values.reserve(keys.size());
  for (const ExprPtr& key : keys) values.push_back(evaluate(*key, batch_, none));
  Column scratch(TypeId::BigInt, rows);
  auto* owners = scratch.values<std::uint64_t>();
  hash_keys(values, rows, owners);

  // The high bits choose the shard, since the low ones choose the bucket within it.
  std::vector<std::uint32_t> next(shards + 1);
  for (std::size_t row = 0; row < rows; ++row) {
    owners[row] = (owners[row] >> 32) * shards >> 32;
    ++next[owners[row] + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  rows_by_shard_.resize(rows);
  shard_begins_ = next;
  for (std::uint32_t row = 0; row < rows; ++row) rows_by_shard_[next[owners[row]]++] = row;
}

void RecordedCall::make_on(Operator& target, std::size_t shard, const Splitting& splitting) const {
  if (!closings_.empty()) return target.close(port_, closings_);
  if (batch_.rows == 0) return target.advance(port_, time_);

  const Positions rows(rows_by_shard_.data() + shard_begins_[shard],
                       rows_by_shard_.data() + shard_begins_[shard + 1]);
  if (rows.empty()) return;
  Batch part = batch_.gather(rows);
  if (splitting.numbers_rows) {
    Column& positions = part.columns.emplace_back(TypeId::BigInt, rows.size());
    std::transform(rows.begin(), rows.end(), positions.values<std::int64_t>(),
                   [first = position_](std::uint32_t row) { return first + row; });
  }
  target.push(port_, part);
}

CallRecorder::CallRecorder(std::vector<ColumnSet> columns)
    : columns_(std::move(columns)), positions_(columns_.size()) {}

void CallRecorder::push(std::size_t port, const Batch& batch) {
  Batch kept = batch;
  for (std::size_t column = 0; column < kept.columns.size(); ++column) {
    if (!columns_[port][column]) kept.columns[column] = {};
  }
  log_.calls.emplace_back(port, std::move(kept), positions_[port]);
  log_.rows += batch.rows;
  positions_[port] += static_cast<std::int64_t>(batch.rows);
}

void CallRecorder::close(std::size_t port, std::span<const Closing> closings) {
  log_.calls.emplace_back(port, closings);
}

void CallRecorder::advance(std::size_t port, Time time) {
  log_.calls.emplace_back(port, time);
  ended_ports_ += time == kForever ? 1 : 0;
}

CallLog CallRecorder::take() {
  return std::exchange(log_, {});
}

void CallRecorder::save(StateWriter& out) const {
  out(positions_, ended_ports_);
}

void CallRecorder::restore(StateReader& in) {
  in(positions_, ended_ports_);
  if (positions_.size() != columns_.size()) StateReader::fail();
}

}  // namespace braid
