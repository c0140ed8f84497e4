#include "operators/io/messages/partition_times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "core/saved_state.hpp"
#include "operators/io/input/timeline.hpp"

namespace braid::messages {

/// One partition. Its timeline takes it for the run, and so leaves the ordering of rows and the
/// advancing of time to the owner, who sees all partitions.
class PartitionTimes::Lane final : public Context {
 public:
  explicit Lane(PartitionTimes& owner) : owner_(owner), demand_(owner.context_.demand()) {
    demand_.order = std::min(demand_.order, Order::Timely);
    timeline = std::make_unique<InputTimeline>(owner.plan_, *this);
  }

  void emit(const Batch& batch, std::size_t /*port*/) override {
    if (owner_.holds_rows_) return owner_.held_.add(batch);
    owner_.context_.emit(batch);
  }
  void close(std::span<const Closing> closings, std::size_t port) override {
    owner_.context_.close(closings, port);
  }
  void advance(Time reached) override { time = std::max(time, reached); }
  void reject(RowError error, Unclaimed unclaimed) override {
    owner_.context_.reject(std::move(error), unclaimed);
  }
  void warn(const std::string& message) override { owner_.context_.warn(message); }
  const Demand& demand(std::size_t /*port*/) const override { return demand_; }
  std::size_t batch_rows() const override { return owner_.context_.batch_rows(); }
  TaskPool& tasks() override { return owner_.context_.tasks(); }

  Partition partition;
  std::unique_ptr<InputTimeline> timeline;
  Time time = kNever;
  /// Where the source's time had come to without it.
  Time overtaken_at = kNever;
  /// On the steady clock: when it last had a row or a backlog.
  Time silent_since = monotonic_time();

 private:
  PartitionTimes& owner_;
  Demand demand_;
};

PartitionTimes::PartitionTimes(const SourcePlan& plan, Context& context)
    : plan_(plan),
      context_(context),
      holds_rows_(plan.time && context.demand().order >= Order::ByStart),
      idle_(plan.options.idle ? plan.length_of(*plan.options.idle) : kForever) {
  add_lanes(1);
}

PartitionTimes::~PartitionTimes() = default;

/// The clock on arrival is one for all partitions.
PartitionTimes::Lane& PartitionTimes::lane_of(std::size_t partition) const {
  return *lanes_[plan_.time ? partition : 0];
}

void PartitionTimes::add_lanes(std::size_t count) {
  while (lanes_.size() < count) lanes_.push_back(std::make_unique<Lane>(*this));
}

void PartitionTimes::update(const Receipt& receipt) {
  constexpr std::size_t kQueueOfMessages = 64;
  constexpr Time kUsualGap = 50 * kMillisecond;
  if (!plan_.time) return;
  const std::span<const Partition> partitions = receipt.partitions;
  add_lanes(partitions.size());
  const Time now = monotonic_time();
  // Time in which slow readers kept braid from asking is no silence: a partition's messages may
  // be waiting behind those of the others.
  const Time gap = now - std::exchange(updated_at_, now);
  const Time away = receipt.messages.size() >= kQueueOfMessages && gap > kUsualGap ? gap : 0;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    Lane& lane = *lanes_[i];
    lane.silent_since = std::min(lane.silent_since + away, now);
    if (lane.partition.state != PartitionState::CaughtUp) lane.silent_since = now;
    lane.partition = partitions[i];
  }
}

std::size_t PartitionTimes::admit(std::size_t partition, const Batch& rows) {
  Lane& lane = lane_of(partition);
  if (plan_.time && lane.time < time_) {
    lane.overtaken_at = time_;
    lane.timeline->promise(time_);
  }
  const std::size_t count = lane.timeline->admit(rows, false);
  if (count > 0) lane.silent_since = monotonic_time();
  return count;
}

RowError PartitionTimes::refusal(std::size_t partition, Time start) const {
  const Lane& lane = lane_of(partition);
  if (start >= lane.overtaken_at) return lane.timeline->refusal(start);
  return {
      RowFault::LateRow,
      fmt::format("column {}: the row is late, as time moved on while its partition was idle or "
                  "not assigned; raise idle or lateness",
                  plan_.columns[*plan_.time].name)};
}

Time PartitionTimes::advance() {
  if (!plan_.time) {
    const Time due = lanes_[0]->timeline->wait();
    pass(lanes_[0]->time);
    return due;
  }
  const Time now = monotonic_time();
  Time due = kForever;
  const Lane* slowest = nullptr;
  Lane* latest_idle = nullptr;
  backlog_time_ = kForever;
  for (const std::unique_ptr<Lane>& lane : lanes_) {
    furthest_ = std::max(furthest_, lane->time);
    if (lane->partition.state == PartitionState::Closed) continue;
    if (lane->partition.state == PartitionState::Behind) {
      backlog_time_ = std::min(backlog_time_, lane->time);
    } else if (const Time left = shifted(idle_, lane->silent_since - now); left > 0) {
      due = std::min(due, left);
    } else {
      if (latest_idle == nullptr || lane->time > latest_idle->time) latest_idle = lane.get();
      continue;
    }
    if (slowest == nullptr || lane->time < slowest->time) slowest = lane.get();
  }
  if (slowest != nullptr) {
    pass(slowest->time);
    return std::min(due, watch_for_stall(*slowest, now));
  }
  if (latest_idle == nullptr) return kForever;
  due = latest_idle->timeline->wait();
  pass(latest_idle->time);
  return due;
}

/// Says, once, which silent partition keeps the rows of the others waiting.
Time PartitionTimes::watch_for_stall(const Lane& slowest, Time now) {
  constexpr Time kStall = 5 * kSecond;
  if (has_warned_ || idle_ != kForever || context_.demand().order == Order::Any ||
      slowest.partition.state != PartitionState::CaughtUp || slowest.time >= furthest_) {
    return kForever;
  }
  if (const Time left = slowest.silent_since + kStall - now; left > 0) return left;
  has_warned_ = true;
  context_.warn(
      fmt::format("{}: the partition {} is silent, and holds time back for the others; set idle, "
                  "such as idle = '10 seconds', to go on without it",
                  plan_.options.path, slowest.partition.name));
  return kForever;
}

void PartitionTimes::finish() {
  pass(kForever);
}

/// Rows that start at `time` leave too: whatever ties with them later may follow them.
void PartitionTimes::pass(Time time) {
  time_ = std::max(time_, time);
  if (time_ == kNever) return;
  held_.release(shifted(time_, 1), context_.batch_rows(),
                [this](const Batch& rows) { context_.emit(rows); });
  context_.advance(time_);
}

Time PartitionTimes::now(std::size_t partition) const {
  return lane_of(partition).timeline->now();
}

bool PartitionTimes::is_ahead(std::size_t partition) const {
  return plan_.time && lanes_[partition]->time > backlog_time_;
}

void PartitionTimes::save(StateWriter& out) const {
  out(time_, lanes_.size());
  for (const std::unique_ptr<Lane>& lane : lanes_) {
    out(lane->time, lane->overtaken_at);
    lane->timeline->save(out);
  }
  held_.save(out);
}

void PartitionTimes::restore(StateReader& in) {
  in(time_);
  add_lanes(in.take_count());
  for (const std::unique_ptr<Lane>& lane : lanes_) {
    in(lane->time, lane->overtaken_at);
    lane->timeline->restore(in);
  }
  held_.restore(in);
}

}  // namespace braid::messages
