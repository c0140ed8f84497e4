#pragma once

#include <csignal>
#include <initializer_list>
#include <utility>
#include <vector>

#include "braid/options.hpp"

namespace braid::cli {

/// While it lives, each of the signals raises its interrupt, so that a run writes what is certain
/// and stops. The same signal again kills at once. There is one at a time.
class InterruptOnSignal {
 public:
  explicit InterruptOnSignal(std::initializer_list<int> signals);
  InterruptOnSignal(const InterruptOnSignal&) = delete;
  InterruptOnSignal& operator=(const InterruptOnSignal&) = delete;
  ~InterruptOnSignal();

  const Interrupt& interrupt() const { return interrupt_; }
  /// The signal that came, or 0.
  static int signal();

 private:
  Interrupt interrupt_;
  std::vector<std::pair<int, struct sigaction>> replaced_;
};

}  // namespace braid::cli
