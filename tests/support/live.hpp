#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tests/support/command.hpp"

// The other end of braid's live inputs and outputs.

namespace braid::test {

/// Whether a condition comes to hold within thirty seconds.
bool eventually(const std::function<bool()>& condition);

/// Whether a command comes to write `text` to standard error.
bool reports(const Command& command, std::string_view text);
std::size_t occurrences(std::string_view text, std::string_view part);

/// One end of a pipe or connection, or an open file. Nothing that it does waits for ever.
class Channel {
 public:
  explicit Channel(int descriptor);
  Channel(Channel&& other) noexcept;
  ~Channel() { close(); }

  /// Makes a named pipe, and opens it without waiting for braid.
  static Channel pipe_to(const std::string& path);
  static Channel pipe_from(const std::string& path);
  /// Opens a named pipe that exists, once it has a reader.
  static Channel await_reader(const std::string& path);
  static Channel append_to(const std::string& path);
  /// A connection to a port on loopback.
  static Channel connect(int port, bool ipv6 = false);

  void write(std::string_view text) const;
  void send(const std::string& line) const { write(line + "\n"); }
  /// Writes as much as fits within `milliseconds`, and returns how much that was.
  std::size_t offer(std::string_view text, int milliseconds) const;

  /// All that has come by the time that it contains `text`, or the other end has closed.
  std::string read_until(std::string_view text);
  std::string read_to_end() { return read_until({}); }

  /// Whether a pipe is empty.
  bool is_drained() const;
  int descriptor() const { return descriptor_; }
  void close();
  /// Breaks a connection, as a crash of the network would.
  void reset();

 private:
  int descriptor_;
  std::string received_;
};

/// A port on loopback that the system chose. It refuses connections until listen() is called.
class Server {
 public:
  Server();

  std::string uri() const;
  Server& listen();
  Channel accept();

 private:
  Channel socket_;
  int port_ = 0;
};

/// The port that a command announces when it listens on port 0.
int announced_port(const Command& command);

bool has_ipv6_loopback();

}  // namespace braid::test
