#pragma once

#include "core/dependence.hpp"
#include "operators/join/join_spec.hpp"

namespace braid {

Dependence join_dependence(const JoinSpec& spec);

}  // namespace braid
