#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/files.hpp"

namespace braid::test {

/// A port on loopback that the system chose. It refuses connections unless a server of the test
/// listens on it, and is given to nobody else even while that server restarts.
class HeldPort {
 public:
  HeldPort();
  HeldPort(const HeldPort&) = delete;
  HeldPort& operator=(const HeldPort&) = delete;
  ~HeldPort();

  int number() const { return number_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(number_); }

 private:
  int socket_;
  int number_ = 0;
};

/// A program that runs in `folder` and appends all that it prints to the file `log` there. It is
/// killed if it outlives this object, or the test.
class Process {
 public:
  Process(const ScratchFolder& folder, std::vector<std::string> arguments);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(int signal) const;
  /// Whether it ended with status 0.
  bool wait();

 private:
  pid_t id_;
};

/// Runs a program to its end, and throws if it fails.
void run_program(const ScratchFolder& folder, std::vector<std::string> arguments);

/// The folder of files that were made for this run: `ca.pem`, which signed `server.pem` (for
/// 127.0.0.1) and `client.pem`; their keys `server.key` and `client.key`, the second encrypted with
/// kKeyPassword; and `stranger.pem`, an authority that signed nothing.
const ScratchFolder& certificates();
inline constexpr const char* kKeyPassword = "key-s3cret";

}  // namespace braid::test
