#include <fmt/core.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "operators/relational/operators.hpp"
#include "operators/relational/row_wise.hpp"
#include "operators/state/held_rows.hpp"

// SEAL and LIMIT: the two operators that have to know when the ends of open rows are final.

namespace braid {
namespace {

/// Keeps the rows of an open stream, in order, until time has reached their ends.
class OpenRows {
 public:
  void add(const Batch& batch) {
    const auto* ids = batch.id.values<std::int64_t>();
    for (std::size_t row = 0; row < batch.rows; ++row) by_id_[ids[row]] = held_.end() + row;
    held_.append(batch);
  }

  void close(std::span<const Closing> closings) {
    for (const Closing& closing : closings) {
      const auto found = by_id_.find(closing.id);
      if (found == by_id_.end()) continue;
      Time& end = held_.end_of(found->second);
      end = std::min(end, closing.end);
    }
  }

  /// Up to `most` of the oldest rows, if no closing at `time` or later can change them.
  Batch take_final(Time time, std::size_t most) {
    const RowNumber last = std::min<RowNumber>(held_.end(), held_.begin() + most);
    RowNumber limit = held_.begin();
    while (limit < last && held_.end_of(limit) <= time) ++limit;
    if (limit == held_.begin()) return {};
    Batch batch = held_.take_before(limit);
    const auto* ids = batch.id.values<std::int64_t>();
    for (std::size_t row = 0; row < batch.rows; ++row) by_id_.erase(ids[row]);
    batch.id = {};
    return batch;
  }

  bool empty() const { return held_.empty(); }
  Time oldest_start() const { return empty() ? kForever : held_.start_of(held_.begin()); }

  StateSize state() const {
    return held_.state() + StateSize{0, by_id_.bucket_count() * sizeof(Index::value_type)};
  }

 private:
  using Index = boost::unordered_flat_map<std::int64_t, RowNumber>;

  HeldRows held_;
  Index by_id_;
};

class Seal final : public Operator {
 public:
  explicit Seal(Context& context) : context_(context) {}

  void push(std::size_t /*port*/, const Batch& batch) override {
    rows_.add(demanded_part(batch, context_.demand()));
  }

  void close(std::size_t /*port*/, std::span<const Closing> closings) override {
    rows_.close(closings);
  }

  void advance(std::size_t /*port*/, Time time) override {
    for (Batch batch; (batch = rows_.take_final(time, context_.batch_rows())).rows > 0;) {
      context_.emit(batch);
      context_.advance(std::min(time, rows_.oldest_start()));
    }
    context_.advance(std::min(time, rows_.oldest_start()));
  }

  StateSize state() const override { return rows_.state(); }

 private:
  Context& context_;
  OpenRows rows_;
};

class AlreadySealed final : public RowWiseOperator {
 public:
  explicit AlreadySealed(Context& context) : RowWiseOperator(context) {}

  void push(std::size_t /*port*/, const Batch& batch) override {
    context_.emit(demanded_part(batch, context_.demand()));
  }
};

class SealBlueprint final : public Blueprint {
 public:
  explicit SealBlueprint(const Schema& input)
      : Blueprint({sealed(input)}), input_is_open_(input.timing.open) {}

  Demand demand_on(std::size_t /*port*/, std::span<const Demand> readers) const override {
    Demand demand = joint_demand(outputs()[0].size(), readers);
    if (holds_rows(demand)) demand.order = std::max(demand.order, Order::ByStart);
    return demand;
  }

  std::vector<PortFilter> pass_filter(const ExprPtr& predicate) const override {
    return {{0, predicate}};
  }

  std::vector<Detail> describe(std::span<const Demand> readers) const override {
    if (!holds_rows(readers[0])) return {};
    return {{"waits", "until the ends of a row and of all rows before it are known"},
            {"state", "every row from the oldest whose end is not known"}};
  }

  std::unique_ptr<Operator> create(Context& context) const override {
    if (holds_rows(context.demand())) return std::make_unique<Seal>(context);
    return std::make_unique<AlreadySealed>(context);
  }

 private:
  static Schema sealed(Schema schema) {
    schema.timing.open = false;
    return schema;
  }

  bool holds_rows(const Demand& reader) const { return input_is_open_ && reader.ends; }

  bool input_is_open_;
};

class Limit final : public Operator {
 public:
  Limit(std::size_t count, std::size_t offset, Context& context)
      : context_(context), to_emit_(count), to_skip_(offset) {}

  void push(std::size_t /*port*/, const Batch& batch) override {
    const std::size_t skipped = std::min(to_skip_, batch.rows);
    const std::size_t taken = std::min(to_emit_, batch.rows - skipped);
    to_skip_ -= skipped;
    to_emit_ -= taken;
    if (taken > 0) {
      const Batch rows = demanded_part(batch, context_.demand()).slice(skipped, taken);
      if (!rows.id.is_absent()) unclosed_.add({rows.rows, {}, rows.start, rows.end, rows.id});
      context_.emit(rows);
    }
    if (is_done()) context_.advance(kForever);
  }

  void close(std::size_t /*port*/, std::span<const Closing> closings) override {
    if (unclosed_.empty()) return;
    unclosed_.close(closings);
    context_.close(closings);
  }

  void advance(std::size_t /*port*/, Time time) override {
    unclosed_.take_final(time, unclosed_.state().rows);
    context_.advance(is_done() ? kForever : time);
  }

  StateSize state() const override { return unclosed_.state(); }

 private:
  bool is_done() const { return to_emit_ == 0 && unclosed_.empty(); }

  Context& context_;
  std::size_t to_emit_;
  std::size_t to_skip_;
  OpenRows unclosed_;  ///< Emitted rows, without their columns, that may still get a closing.
};

class LimitBlueprint final : public Blueprint {
 public:
  explicit LimitBlueprint(const OperatorCall& call)
      : Blueprint({call.inputs[0]}),
        count_(read_count(call, "count")),
        offset_(read_count(call, "offset")) {}

  Demand demand_on(std::size_t /*port*/, std::span<const Demand> readers) const override {
    Demand demand = joint_demand(outputs()[0].size(), readers);
    if (demand.order != Order::Any) demand.order = Order::Exact;
    demand.exact_if_ordered = true;
    return demand;
  }

  std::vector<Detail> describe(std::span<const Demand> /*readers*/) const override {
    std::vector<Detail> details = {{"count", std::to_string(count_)}};
    if (offset_ > 0) details.push_back({"offset", std::to_string(offset_)});
    return details;
  }

  std::unique_ptr<Operator> create(Context& context) const override {
    return std::make_unique<Limit>(count_, offset_, context);
  }

 private:
  static std::size_t read_count(const OperatorCall& call, std::string_view parameter) {
    const auto count = call.arguments.get<std::int64_t>(parameter);
    if (count < 0) {
      throw ScriptError(call.span_of(parameter),
                        fmt::format("the {} of LIMIT cannot be negative", parameter),
                        "give 0 or more");
    }
    return count;
  }

  std::size_t count_;
  std::size_t offset_;
};

}  // namespace

OperatorDescriptor seal_operator() {
  return {.name = "SEAL",
          .help =
              "Holds rows, in order, until their ends are known. The planner adds it where the "
              "ends of a count window or an aggregate are read.",
          .example = "SEAL(ELEMENTWINDOW({size = 2}, a))",
          .bind = [](const OperatorCall& call) {
            return std::make_shared<SealBlueprint>(call.inputs[0]);
          }};
}

OperatorDescriptor limit_operator() {
  return {.name = "LIMIT",
          .help = "Keeps the first rows, and then stops the inputs that nothing else reads.",
          .example = "LIMIT({count = 3, offset = 1}, a)",
          .parameters = {{"count", ParameterKind::Integer, "How many rows to keep.", true},
                         {"offset", ParameterKind::Integer, "How many rows to skip first."}},
          .bind = [](const OperatorCall& call) { return std::make_shared<LimitBlueprint>(call); }};
}

}  // namespace braid
