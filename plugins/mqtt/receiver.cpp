#include "plugins/mqtt/receiver.hpp"

#include <mqtt_protocol.h>

#include "plugins/mqtt/client.hpp"

namespace mqtt {
namespace {

using braid::plugin::Address;
using braid::plugin::BadArgument;
using braid::plugin::Setup;
using brokers::Clock;
using namespace std::chrono_literals;

/// Room for a burst, which a broker might otherwise drop.
constexpr std::size_t kInboxBytes = 16 << 20;
/// libmosquitto acknowledges a message as it reads it, so what lies in the inbox when a run ends is
/// gone. A persistent session had better leave its backlog with the broker, for the next run.
constexpr std::size_t kPersistentInboxBytes = 16 << 10;

/// The filter of a shared subscription, which is written $share/GROUP/FILTER.
std::string unshared(const std::string& filter) {
  constexpr std::string_view kShared = "$share/";
  if (!filter.starts_with(kShared)) return filter;
  const std::size_t slash = filter.find('/', kShared.size());
  return slash == std::string::npos ? "" : filter.substr(slash + 1);
}

Settings source_settings(const Setup& setup, const Address& address, bool only_peeks) {
  Settings settings(setup, address);
  settings.is_persistent = setup.integer("persistent") != 0;
  if (only_peeks) {
    settings.is_persistent = false;
    settings.client_id.clear();
    settings.topic = unshared(settings.topic);
  }
  return settings;
}

}  // namespace

/// Holds a subscription, and stops reading from the broker while its inbox is full.
class Subscriber final : public Client {
 public:
  Subscriber(Settings options, bool wants_retained)
      : Client(std::move(options)),
        filter_(unshared(settings().topic)),
        capacity_(settings().is_persistent ? kPersistentInboxBytes : kInboxBytes),
        wants_retained_(wants_retained) {}

  void collect(Mailbag& empty_bag) {
    const std::lock_guard lock(mutex_);
    if (inbox_.bytes() >= capacity_) wake();
    empty_bag.refill_from(inbox_);
  }

  braid::plugin::StateSize state() {
    const std::lock_guard lock(mutex_);
    return {inbox_.size(), inbox_.bytes()};
  }

 private:
  void on_connected(const Welcome& welcome) override {
    // Subscribing again would bring the retained messages again.
    if (welcome.has_session && is_subscribed_) return health().mark_up();
    has_gap_ = health().was_ever_up();
    is_subscribed_ = false;
    may_have_old_filters_ = welcome.has_session;
    const int options = is_version_5() ? MQTT_SUB_OPT_SEND_RETAIN_NEW : 0;
    const int error = mosquitto_subscribe_v5(handle(), nullptr, settings().topic.c_str(),
                                             settings().qos, options, nullptr);
    if (error != MOSQ_ERR_SUCCESS) throw std::runtime_error(mosquitto_strerror(error));
  }

  void on_subscribed(int reason) override {
    const std::string& peer = health().peer();
    if (reason >= kFirstRefusal) {
      return health().fail(peer + " refused the subscription to '" + settings().topic +
                               "': " + mosquitto_reason_string(reason),
                           "check the topic, and that this user may read it");
    }
    is_subscribed_ = true;
    health().mark_up();
    if (reason < settings().qos) {
      health().warn(peer + " grants only qos " + std::to_string(reason));
    }
    if (has_gap_) {
      health().warn(peer + " did not keep the session, so messages published meanwhile are " +
                    "missing; to have them kept, set client_id and persistent = true, and turn " +
                    "on the broker's persistence");
    }
  }

  void on_message(const mosquitto_message& message) override {
    if ((message.retain && !wants_retained_) || !matches(message.topic)) return;
    const std::chrono::nanoseconds arrival = std::chrono::system_clock::now().time_since_epoch();
    const std::string_view payload(static_cast<const char*>(message.payload), message.payloadlen);
    const std::lock_guard lock(mutex_);
    if (inbox_.empty()) health().bell().ring();
    inbox_.add(message.topic, payload, arrival.count());
  }

  /// A session from an earlier run still has that run's subscription.
  bool matches(const char* topic) const {
    bool is_match = true;
    if (may_have_old_filters_) mosquitto_topic_matches_sub(filter_.c_str(), topic, &is_match);
    return is_match;
  }

  bool on_turn() override {
    const auto now = Clock::now();
    if (state().bytes < capacity_) {
      last_room_ = now;
      return true;
    }
    if (now - last_room_ > 1s && !std::exchange(has_warned_of_backlog_, true)) {
      health().warn(
          "the query is slower than the topic, so messages wait at " + health().peer() +
          ", which drops them once its own queue is full (mosquitto: " + "max_queued_messages)");
    }
    // Any packet shows the broker that the client lives, and unlike a ping this one can wait for
    // its answer.
    if (now - last_sign_of_life_ > 2s) {
      mosquitto_unsubscribe(handle(), nullptr, "braid/keepalive/never-subscribed");
      last_sign_of_life_ = now;
    }
    return false;
  }

  const std::string filter_;
  const std::size_t capacity_;
  const bool wants_retained_;
  bool is_subscribed_ = false;
  bool has_gap_ = false;
  bool may_have_old_filters_ = false;
  bool has_warned_of_backlog_ = false;
  Clock::time_point last_room_ = Clock::now();
  Clock::time_point last_sign_of_life_ = Clock::now();

  std::mutex mutex_;
  Mailbag inbox_;
};

braid::plugin::SideInfo Receiver::info() {
  return {
      .help =
          "Subscribes to the topics of mqtt://host[:port]/filter, where + stands for one "
          "level and # for all the rest. mqtts:// uses TLS.",
      .example = "SOURCE({uri = 'mqtt://localhost/plant/+/temperature', qos = 1})",
      .parameters = Settings::parameters_after(
          {{"retained", BRAID_PARAMETER_BOOLEAN,
            "Whether to start with the message that each topic retains. Default: true."},
           {"persistent", BRAID_PARAMETER_BOOLEAN,
            "Whether the broker keeps the messages for client_id between runs. Default: false."}})};
}

void Receiver::check(braid::plugin::Binder& binder, const Address& address) {
  const Settings settings = source_settings(binder, address, false);
  const std::string filter = unshared(settings.topic);
  if (filter.empty()) {
    throw BadArgument("uri", "the URI names no topic; add one, or /# for every topic");
  }
  if (mosquitto_sub_topic_check(filter.c_str()) != MOSQ_ERR_SUCCESS ||
      mosquitto_validate_utf8(filter.c_str(), static_cast<int>(filter.size())) != 0) {
    throw BadArgument("uri", "'" + filter + "' is not a topic filter; + must be a whole level, " +
                                 "and # the whole last level, as in plant/+/alarms/#");
  }
  if (settings.is_persistent && settings.client_id.empty()) {
    throw BadArgument("persistent", "a persistent session needs a name; add client_id = '...'");
  }
}

Receiver::Receiver(braid::plugin::Link link, const Address& address, bool only_peeks)
    : subscriber_(std::make_unique<Subscriber>(source_settings(link, address, only_peeks),
                                               link.integer("retained", 1) != 0)) {}

Receiver::~Receiver() = default;

void Receiver::receive(braid::plugin::Link link, braid::plugin::Receipt& receipt) {
  brokers::Health& health = subscriber_->health();
  health.bell().answer();
  health.report(link);
  health.ask_to_be_called(receipt);
  if (bag_.empty()) subscriber_->collect(bag_);
  messages_.clear();
  while (!bag_.empty() && messages_.size() < receipt.wanted_messages) {
    messages_.push_back(bag_.take());
    messages_.back().offset = next_offset_++;
  }
  receipt.messages = messages_.data();
  receipt.message_count = messages_.size();
  receipt.is_connecting = health.is_up() ? 0 : 1;
}

braid::plugin::StateSize Receiver::state() const {
  const braid::plugin::StateSize inbox = subscriber_->state();
  return {inbox.rows + bag_.size(), inbox.bytes + bag_.bytes()};
}

}  // namespace mqtt
