#include "core/registry.hpp"
#include "operators/builtins.hpp"

namespace braid {

void register_join_operators(Registry& /*registry*/) {}

}  // namespace braid
