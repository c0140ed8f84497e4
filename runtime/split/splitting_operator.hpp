#pragma once

#include <cstddef>
#include <memory>

#include "runtime/stage.hpp"

namespace braid {

/// The operator of a stage. One that can be split by key runs as that many `shards`, or with 0
/// whole unless it proves to hold up the run.
std::unique_ptr<Operator> create_operator(Stage& stage, std::size_t shards);

}  // namespace braid
