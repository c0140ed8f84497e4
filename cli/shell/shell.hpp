#pragma once

#include <string>
#include <vector>

#include "braid/options.hpp"

namespace braid::cli {

/// Takes statements and commands from standard input until that ends. On a terminal it prompts, and
/// goes on after a failure; otherwise the first failure is thrown.
void run_shell(const std::vector<std::string>& plugins, const Options& options);

}  // namespace braid::cli
