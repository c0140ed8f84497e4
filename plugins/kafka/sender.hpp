#pragma once

#include "plugins/brokers/background.hpp"
#include "plugins/kafka/config.hpp"

namespace kafka {

class Producer;

/// The sink. A message counts as delivered once the broker has acknowledged it.
class Sender {
 public:
  static braid::plugin::SideInfo info();
  static void check(braid::plugin::Binder& binder, const braid::plugin::Address& address);

  Sender(braid::plugin::Link link, const braid::plugin::Address& address);
  ~Sender();

  void send(braid::plugin::Link link, braid::plugin::Dispatch& dispatch);

 private:
  brokers::Background<Producer> producer_;
};

}  // namespace kafka
