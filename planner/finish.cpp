#include "planner/finish.hpp"

#include "planner/rules/rules.hpp"

namespace braid {

void finish_plan(Plan& plan, bool /*optimize*/) {
  plan.prune();
  seal_ends(plan);
  push_demands(plan);
}

}  // namespace braid
