#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "operators/io/messages/transport.hpp"

namespace braid::messages {

/// Does the waiting for a sender. It waits for as long as the broker takes, which slows the query
/// down; but once the run is stopped or has failed, only for two seconds. It then tells the user
/// how many messages were not delivered.
class Outbox {
 public:
  Outbox(const Endpoint& endpoint, Context& context);

  /// Returns when the sender has taken them all.
  void send(std::span<const Message> messages);
  /// Returns when all are delivered, or false if it gave up.
  bool flush();
  void finish();

  StateSize state() const { return sender_->state(); }

 private:
  bool deliver(std::span<const Message> messages, bool is_flush);
  bool is_run_over();

  const std::string& name_;
  Context& context_;
  std::unique_ptr<Sender> sender_;
  /// False once the sender has finished or failed, or was given up on.
  bool is_usable_ = true;
  Time give_up_at_ = kForever;
};

}  // namespace braid::messages
