#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "tests/support/command.hpp"

namespace braid::test {

/// The contents of the files in out/, by name.
using Outputs = std::map<std::string, std::string>;

/// Writes the inputs of fixtures/v1/everything.sql, with late rows, bad rows and NULLs.
void write_inputs(const ScratchFolder& folder, int rows);

/// That script whole, and then once for each of its results.
std::vector<std::string> workload_scripts();

/// Empties out/ but for a file that is appended to, and removes the checkpoints.
void reset_outputs(const ScratchFolder& folder);
Outputs read_outputs(const ScratchFolder& folder);
/// The names of the files that differ, or that only one has.
std::string differences(const Outputs& a, const Outputs& b);

/// The command that runs everything.sql, with more flags.
std::vector<std::string> workload_command(std::vector<std::string> flags);

/// The paths of the checkpoints in saved/, the newest last.
std::vector<std::string> checkpoints_in(const ScratchFolder& folder);

}  // namespace braid::test
