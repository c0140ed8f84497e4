#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/files.hpp"

namespace braid::test {

/// A line of sh on a pseudo-terminal of 80 columns, in which `braid` is the one of this build.
class Terminal {
 public:
  /// The folder is also the home folder.
  Terminal(const ScratchFolder& folder, const std::string& command);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  void type(std::string_view keys) const;
  /// Waits for `text`, and returns all that came since the last call up to its end, without
  /// carriage returns and escape sequences. Throws if it does not come.
  std::string until(std::string_view text);
  /// Waits for the command to end, and returns its status or 128 plus its signal.
  int wait();

  /// Every byte so far.
  const std::string& transcript() const { return transcript_; }
  /// What a person would see, with the lines that were overwritten or erased gone.
  std::string screen() const;

 private:
  bool read_more();

  int master_ = -1;
  pid_t process_ = 0;
  std::string transcript_;
  std::size_t seen_ = 0;
};

/// A named pipe that has a writer for as long as this object lives.
class NamedPipe {
 public:
  explicit NamedPipe(const std::string& path);
  NamedPipe(const NamedPipe&) = delete;
  NamedPipe& operator=(const NamedPipe&) = delete;
  ~NamedPipe() { close(); }

  void write(std::string_view text) const;
  /// The bytes that no reader has taken.
  int unread() const;
  void close();

 private:
  int descriptor_;
};

}  // namespace braid::test
