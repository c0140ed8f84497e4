#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "parser/ast/expression.hpp"

// What a prompt must know about a text before it is parsed.

namespace braid {

/// Whether the text ends where a statement ends: CQL at a semicolon, PQL where its brackets close,
/// and #IF or #LOOP at its end. It need not be free of mistakes.
bool is_complete(std::string_view text);

/// The name, if the script is one name and nothing else but maybe a semicolon.
std::optional<ast::Name> lone_name(const std::shared_ptr<const ScriptFile>& script);

}  // namespace braid
