#include "core/registry.hpp"
#include "operators/builtins.hpp"

namespace braid {

void register_scalar_functions(Registry& /*registry*/) {}

}  // namespace braid
