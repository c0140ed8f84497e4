#pragma once

#include <span>

#include "parser/ast.hpp"
#include "planner/lower.hpp"

namespace braid::lower {

/// Adds the statements to the plan, and a sink for each result. `whole` is where an error about the
/// script as a whole points.
void lower_statements(Plan& plan, std::span<const ast::Statement> statements,
                      const Bindings& bindings, const Span& whole);

}  // namespace braid::lower
