#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>

#include "runtime/stage.hpp"

namespace braid {

/// The document of --stats. Operators have the numbers that `explain` gives them.
std::string statistics_as_json(std::span<const std::unique_ptr<Stage>> stages,
                               std::chrono::steady_clock::duration elapsed);

}  // namespace braid
