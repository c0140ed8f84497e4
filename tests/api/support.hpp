#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "braid/braid.hpp"
#include "tests/support/files.hpp"

namespace braid::test {

using Lines = std::vector<std::string>;

inline Instant at(std::int64_t milliseconds) {
  return Instant(std::chrono::milliseconds(milliseconds));
}

/// An engine that keeps its warnings to itself.
inline const Engine& quiet_engine() {
  static const Engine engine({}, [](const std::string& /*message*/) {});
  return engine;
}

/// An engine with the operators of tests/plugins/libraries/probe.cpp.
inline Engine probing_engine() {
  return Engine({binary_path("tests/libraries/probe.so")});
}

/// The message of the Error that `action` throws.
template <typename Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define CHECK_REFUSED(call, words)                                    \
  do {                                                                \
    const std::string message = refusal_of([&] { (void)(call); });    \
    CHECK_MESSAGE(message.find(words) != std::string::npos, message); \
  } while (false)

inline OperatorStatistics statistics_of(const Job& job, std::string_view kind) {
  const std::vector<OperatorStatistics> all = job.statistics();
  const auto found = std::ranges::find(all, kind, &OperatorStatistics::kind);
  REQUIRE(found != all.end());
  return *found;
}

/// Options that push `inputs` and add each row of the results to `rows`, with commas between
/// values.
inline Options recording(Lines& rows, Lines inputs, bool times = false) {
  return {.times = times,
          .threads = 1,
          .pushed = std::move(inputs),
          .on_result = [&rows, times](const ResultBatch& batch) {
            for (std::size_t row = 0; row < batch.rows(); ++row) {
              std::string line;
              for (const ColumnView& column : batch.columns()) line += column.to_string(row) + ",";
              line.pop_back();
              if (times) {
                line += "@" + std::to_string((batch.starts()[row] - at(0)).count()) + "-" +
                        std::to_string((batch.ends()[row] - at(0)).count());
              }
              rows.push_back(std::move(line));
            }
          }};
}

}  // namespace braid::test
