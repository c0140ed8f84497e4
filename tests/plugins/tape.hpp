#pragma once

#include <doctest/doctest.h>

#include <chrono>
#include <fstream>
#include <memory>
#include <thread>

#include "tests/support/command.hpp"

namespace braid::test {

/// A folder in which braid runs with the transport of libraries/tape.cpp, whose file is `in`.
class Tape : public ScratchFolder {
 public:
  explicit Tape(std::string_view lines = {}) { write("in", lines); }

  /// A tape of these payloads, which then ends.
  static std::string of(std::initializer_list<std::string> payloads) {
    std::string lines;
    for (const std::string& payload : payloads) lines += "0|t|-|0|" + payload + "\n";
    return lines + ".end\n";
  }

  void append(std::string_view lines) const { std::ofstream(path("in"), std::ios::app) << lines; }

  std::unique_ptr<Command> start(const std::string& script, std::vector<std::string> more = {},
                                 const std::string& command = "run") const {
    more.insert(more.begin(),
                {command, "--plugin", binary_path("tests/libraries/tape.so"), "-e", script});
    return std::make_unique<Command>(path(), std::move(more));
  }
  Outcome run(const std::string& script, std::vector<std::string> more = {}) const {
    return start(script, std::move(more))->wait();
  }
  Outcome explain(const std::string& script, std::vector<std::string> more = {}) const {
    return start(script, std::move(more), "explain")->wait();
  }

  bool has(const std::string& name) const { return std::ifstream(path(name)).good(); }

  /// Whether a file comes to contain the text within twenty seconds.
  bool comes_to_hold(const std::string& name, const std::string& text) const {
    for (int tries = 0; tries < 2000; ++tries) {
      if (has(name) && read(name).find(text) != std::string::npos) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return false;
  }
};

inline void check_has(const std::string& text, std::initializer_list<std::string> parts) {
  CAPTURE(text);
  for (const std::string& part : parts) CHECK_MESSAGE(text.find(part) != std::string::npos, part);
}

inline void check_outcome(const Outcome& outcome, int status,
                          std::initializer_list<std::string> in_errors) {
  CHECK_MESSAGE(outcome.status == status, outcome.err);
  check_has(outcome.err, in_errors);
}

inline void check_rows(const Outcome& outcome, const std::string& rows,
                       std::initializer_list<std::string> in_errors = {}) {
  check_outcome(outcome, 0, in_errors);
  CHECK_MESSAGE(outcome.out == rows, outcome.err);
}

}  // namespace braid::test
