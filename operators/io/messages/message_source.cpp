#include "operators/io/messages/message_source.hpp"

#include <algorithm>
#include <utility>

#include "core/awaits_flush.hpp"
#include "core/pseudo_columns.hpp"
#include "core/saved_state.hpp"
#include "operators/io/input/sources.hpp"
#include "operators/io/messages/message_delivery.hpp"

namespace braid::messages {
namespace {

/// An offset is acknowledged once its rows have left, and the sinks have been flushed since. So a
/// run that dies repeats rows rather than loses them.
class MessageSource final : public Source, public AwaitsFlush {
 public:
  MessageSource(const MessagePlan& plan, Context& context)
      : plan_(plan), context_(context), delivery_(plan, context) {
    if (plan.first_messages && plan.first_messages->receiver) {
      first_ = std::move(*plan.first_messages);
      receiver_ = std::move(first_->receiver);
      receiver_->warn_through(warner());
    } else {
      receiver_ = plan.endpoint.open_receiver(false, warner());
    }
  }

  std::optional<Wait> read() override {
    const Receipt receipt = receive();
    for (const Message& message : receipt.messages) bytes_read_ += message.payload.size();
    const Time due = delivery_.deliver(receipt);
    const bool was_empty = receipt.messages.empty();
    first_.reset();
    if (receipt.has_ended) {
      delivery_.finish();
      return std::nullopt;
    }
    if (!was_empty) return pause_for_flush();
    return Wait{receipt.wait.descriptor, std::min(receipt.wait.at_most, due)};
  }

  void after_flush() override {
    flushed_at_ = monotonic_time();
    if (delivery_.offsets() == acknowledged_) return;
    acknowledged_ = delivery_.offsets();
    receiver_->acknowledge(acknowledged_);
  }

  InputProgress progress() const override { return {bytes_read_}; }
  StateSize state() const override { return delivery_.state() + receiver_->state(); }

  /// Before the first read, the receiver is ahead of the query by the first messages.
  void save(StateWriter& out) const override {
    if (first_) throw CannotSave{};
    receiver_->save(out);
    delivery_.save(out);
  }

  void restore(StateReader& in) override {
    if (first_) {
      first_.reset();
      receiver_.reset();
      receiver_ = plan_.endpoint.open_receiver(false, warner());
    }
    receiver_->restore(in);
    delivery_.restore(in);
  }

 private:
  Warn warner() const {
    return [&context = context_](const std::string& warning) { context.warn(warning); };
  }

  Receipt receive() {
    if (first_) return {first_->messages, first_->partitions, first_->has_ended};
    return receiver_->receive(context_.batch_rows(), delivery_.partitions_ahead());
  }

  /// A run flushes only before it waits, and a long backlog would never make it wait.
  std::optional<Wait> pause_for_flush() {
    const Time now = monotonic_time();
    if (now - flushed_at_ < kSecond) return std::nullopt;
    flushed_at_ = now;
    return Wait{-1, kMillisecond};
  }

  const MessagePlan& plan_;
  Context& context_;
  MessageDelivery delivery_;
  std::optional<FirstMessages> first_;
  std::unique_ptr<Receiver> receiver_;
  std::uint64_t bytes_read_ = 0;

  std::vector<std::int64_t> acknowledged_;
  Time flushed_at_ = monotonic_time();
};

class MessageSourceBlueprint final : public Blueprint, public PseudoColumns {
 public:
  explicit MessageSourceBlueprint(MessagePlan plan)
      : Blueprint({plan.source.schema}), plan_(std::move(plan)) {}

  Demand demand_on(std::size_t /*port*/, std::span<const Demand> /*outputs*/) const override {
    return {};
  }

  std::vector<Detail> describe(std::span<const Demand> outputs) const override {
    std::vector<Detail> details = describe_source(plan_.source, outputs[0]);
    details.front().label = "messages from";
    if (plan_.source.time && outputs[0].order != Order::Any) {
      details.push_back({"waits", plan_.source.options.idle ? "for each partition that is not idle"
                                                            : "for each partition"});
    }
    details.insert(details.end(), plan_.endpoint.details.begin(), plan_.endpoint.details.end());
    return details;
  }

  std::unique_ptr<Operator> create(Context& context) const override {
    return std::make_unique<MessageSource>(plan_, context);
  }

  std::size_t pseudo_column_count() const override { return plan_.undeclared_pseudo_columns; }

 private:
  MessagePlan plan_;
};

}  // namespace

BlueprintPtr bind_message_source(Endpoint endpoint, const OperatorCall& call) {
  return std::make_shared<MessageSourceBlueprint>(plan_messages(std::move(endpoint), call));
}

}  // namespace braid::messages
