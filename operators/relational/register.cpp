#include "core/registry.hpp"
#include "operators/builtins.hpp"

namespace braid {

void register_relational_operators(Registry& /*registry*/) {}

}  // namespace braid
