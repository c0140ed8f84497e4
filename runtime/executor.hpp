#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "planner/plan.hpp"
#include "runtime/stop_signal.hpp"

namespace braid {

struct RunSettings {
  std::size_t batch_rows = 0;
  std::size_t max_memory = 0;  ///< 0 for no limit.
  std::string errors_file;
  std::string stats_file;
  std::function<void(const std::string&)> on_message;
  bool rehearse_recovery = false;
};

/// Runs a finished plan until its sinks are done or `stop` is raised. If the run fails, the results
/// so far, the error file and the statistics are still written.
void execute(const Plan& plan, const RunSettings& settings, const StopSignal& stop);

}  // namespace braid
