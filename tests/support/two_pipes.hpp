#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tests/support/live.hpp"

namespace braid::test {

/// A query over the streams `a` and `b`, each `(ts BIGINT, k STRING)` on a pipe that stays open.
struct TwoPipes {
  explicit TwoPipes(const std::string& query, std::vector<std::string> flags = {})
      : braid(folder.path(), with_script(query, std::move(flags))) {
    a.send("ts,k");
    b.send("ts,k");
  }

  static std::vector<std::string> with_script(const std::string& query,
                                              std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"run", "-e",
                                 "CREATE STREAM a (ts BIGINT, k STRING) FROM 'a';"
                                 "CREATE STREAM b (ts BIGINT, k STRING) FROM 'b';" +
                                     query});
    return flags;
  }

  ScratchFolder folder;
  Channel a = Channel::pipe_to(folder.path("a"));
  Channel b = Channel::pipe_to(folder.path("b"));
  Command braid;
};

}  // namespace braid::test
