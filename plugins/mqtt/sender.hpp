#pragma once

#include "plugins/brokers/background.hpp"
#include "plugins/brokers/health.hpp"

namespace mqtt {

class Publisher;

/// The sink. A message counts as delivered once the broker has acknowledged it, or at qos 0 once it
/// is written.
class Sender {
 public:
  static braid::plugin::SideInfo info();
  static void check(braid::plugin::Binder& binder, const braid::plugin::Address& address);

  Sender(braid::plugin::Link link, const braid::plugin::Address& address);
  ~Sender();

  void send(braid::plugin::Link link, braid::plugin::Dispatch& dispatch);

 private:
  void watch_progress(std::uint64_t settled);

  brokers::Background<Publisher> publisher_;
  std::chrono::nanoseconds delivery_timeout_;
  std::uint64_t taken_ = 0;
  std::uint64_t settled_ = 0;
  brokers::Clock::time_point last_progress_ = brokers::Clock::now();
};

}  // namespace mqtt
