#pragma once

#include <string>

#include "braid/braid.hpp"
#include "core/registry.hpp"

// The reference of what is registered. With no name, text is a list with a line each, while JSON
// and Markdown have everything.

namespace braid {

std::string operator_reference(const Registry& registry, const std::string& name,
                               Notation notation);
std::string function_reference(const Registry& registry, const std::string& name,
                               Notation notation);

}  // namespace braid
