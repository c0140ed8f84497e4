#include "cli/signals.hpp"

#include <atomic>
#include <cerrno>

namespace braid::cli {
namespace {

std::atomic<const Interrupt*> listening = nullptr;
std::atomic<int> received = 0;

void raise_interrupt(int signal) {
  const int error = errno;
  received = signal;
  if (const Interrupt* interrupt = listening) interrupt->raise();
  errno = error;
}

}  // namespace

InterruptOnSignal::InterruptOnSignal(std::initializer_list<int> signals) {
  received = 0;
  listening = &interrupt_;
  struct sigaction action {};
  action.sa_flags = SA_RESETHAND;
  action.sa_handler = raise_interrupt;
  for (const int signal : signals) {
    ::sigaction(signal, &action, &replaced_.emplace_back(signal, action).second);
  }
}

InterruptOnSignal::~InterruptOnSignal() {
  for (const auto& [signal, action] : replaced_) ::sigaction(signal, &action, nullptr);
  listening = nullptr;
}

int InterruptOnSignal::signal() {
  return received;
}

}  // namespace braid::cli
