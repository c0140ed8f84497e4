#pragma once

#include <memory>
#include <span>

#include "braid/options.hpp"
#include "runtime/stage.hpp"

namespace braid {

/// Adds up where the sources stand, and what all the stages hold.
Progress progress_of(std::span<const std::unique_ptr<Stage>> stages);

}  // namespace braid
