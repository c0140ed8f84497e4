#pragma once

#include "planner/plan.hpp"

namespace braid {

/// Makes a lowered plan ready to run: the optimising rules if asked for, then the ones that every
/// plan needs.
void finish_plan(Plan& plan, bool optimize);

}  // namespace braid
