#pragma once

#include <span>
#include <string_view>

#include "parser/ast.hpp"

// Whether a name exists after some statements, given whether it `existed` before them.

namespace braid::script {

/// A source is a stream, table or view from CREATE, `:=` or `::=`.
bool source_exists(std::string_view name, std::span<const ast::Statement> statements, bool existed);

/// A query is a block with a #QNAME.
bool query_exists(std::string_view name, std::span<const ast::Statement> statements, bool existed);

}  // namespace braid::script
