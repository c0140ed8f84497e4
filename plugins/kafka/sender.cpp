#include "plugins/kafka/sender.hpp"

#include <unordered_map>

#include "plugins/kafka/client.hpp"

namespace kafka {

using braid::plugin::Address;
using braid::plugin::Link;
using braid::plugin::Message;

/// Counts what becomes of the messages. It is used on braid's thread, where librdkafka also reports
/// the deliveries.
class Producer final : public Client {
 public:
  explicit Producer(const Config& config)
      : Client(config, report_deliveries),
        default_topic_(config.topics().empty() ? "" : config.topics().front()) {}

  /// Returns false if there is no room for the message, or another has failed.
  bool produce(const Message& message) {
    if (failure_ != RD_KAFKA_RESP_ERR_NO_ERROR) return false;
    rd_kafka_topic_t* const topic = topic_of(message);
    // With RD_KAFKA_MSG_F_COPY, librdkafka only reads the payload.
    const int result = rd_kafka_produce(
        topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, const_cast<char*>(message.payload.data),
        message.payload.length, message.key.data, message.key.length, nullptr);
    const rd_kafka_resp_err_t code =
        result == 0 ? RD_KAFKA_RESP_ERR_NO_ERROR : rd_kafka_last_error();
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL && undelivered() > 0) return false;
    ++produced_;
    if (result != 0) settle(code, topic);
    return true;
  }

  std::uint64_t undelivered() const { return produced_ - delivered_; }

  /// Throws if a message has failed, after a moment for those in flight, so that the count is
  /// right.
  void report_failure() {
    if (failure_ == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    rd_kafka_purge(handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_NON_BLOCKING);
    rd_kafka_flush(handle(), kLastDeliveriesMilliseconds);
    const char* const remedy = remedy_for(failure_);
    throw std::runtime_error(brokers::messages_text(undelivered()) + " of " +
                             std::to_string(produced_) + " could not be delivered to " +
                             health().peer() + ", the first to the topic '" + failed_topic_ +
                             "': " + rd_kafka_err2str(failure_) + "; " +
                             (remedy != nullptr ? remedy : "see the broker's log"));
  }

 private:
  static constexpr int kLastDeliveriesMilliseconds = 1000;

  static void report_deliveries(rd_kafka_conf_t* conf) {
    rd_kafka_conf_set_dr_msg_cb(conf, [](rd_kafka_t*, const rd_kafka_message_t* sent, void* self) {
      static_cast<Producer*>(static_cast<Client*>(self))->settle(sent->err, sent->rkt);
    });
  }

  void settle(rd_kafka_resp_err_t code, const rd_kafka_topic_t* topic) {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      ++delivered_;
    } else if (failure_ == RD_KAFKA_RESP_ERR_NO_ERROR) {
      failure_ =
          code == RD_KAFKA_RESP_ERR__FATAL ? rd_kafka_fatal_error(handle(), nullptr, 0) : code;
      failed_topic_ = rd_kafka_topic_name(topic);
    }
  }

  rd_kafka_topic_t* topic_of(const Message& message) {
    name_ = message.topic.data != nullptr ? braid::plugin::text_of(message.topic) : default_topic_;
    if (const auto found = open_topics_.find(name_); found != open_topics_.end()) {
      return found->second;
    }
    const std::string problem = topic_problem(name_);
    if (!problem.empty()) throw std::runtime_error(problem);
    return open_topics_[name_] = open_topic(name_);
  }

  const std::string default_topic_;
  std::string name_;  ///< Kept for its capacity.
  std::unordered_map<std::string, rd_kafka_topic_t*> open_topics_;
  std::uint64_t produced_ = 0;
  std::uint64_t delivered_ = 0;
  rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string failed_topic_;
};

braid::plugin::SideInfo Sender::info() {
  return {.help = "Writes each row to kafka://broker[,broker...]/topic.",
          .example = "SINK({uri = 'kafka://localhost:9092/alerts', key_column = 'k'}, a)",
          .parameters = Config::parameters_after({})};
}

void Sender::check(braid::plugin::Binder& binder, const Address& address) {
  if (Config(RD_KAFKA_PRODUCER, binder, address).topics().size() > 1) {
    throw braid::plugin::BadArgument(
        "uri", "a sink's URI names one topic; to choose one for each row, set topic_column");
  }
}

Sender::Sender(Link link, const Address& address)
    : producer_(std::make_unique<Producer>(Config(RD_KAFKA_PRODUCER, link, address))) {}

Sender::~Sender() {
  rd_kafka_purge(producer_->handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT |
                                          RD_KAFKA_PURGE_F_NON_BLOCKING);
}

void Sender::send(Link link, braid::plugin::Dispatch& dispatch) {
  brokers::Health& health = producer_->health();
  health.bell().answer();
  health.ask_to_be_called(dispatch);
  while (dispatch.taken < dispatch.message_count &&
         producer_->produce(dispatch.messages[dispatch.taken])) {
    ++dispatch.taken;
  }
  // librdkafka ignores linger.ms only for as long as this call lasts.
  if (dispatch.is_flush != 0 && producer_->undelivered() > 0) {
    rd_kafka_flush(producer_->handle(), 5);
    if (health.is_up()) dispatch.timeout = 10'000'000;
  }
  // Reports make room for what was not taken.
  while (rd_kafka_poll(producer_->handle(), 0) > 0) dispatch.timeout = 0;
  producer_->report_failure();
  health.report(link);
  dispatch.undelivered = producer_->undelivered();
}

}  // namespace kafka
