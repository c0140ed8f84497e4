#include "core/registry.hpp"
#include "operators/builtins.hpp"

namespace braid {

void register_aggregates(Registry& /*registry*/) {}

}  // namespace braid
