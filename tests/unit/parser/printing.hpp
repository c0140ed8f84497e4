#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parser/parser.hpp"

// Syntax trees as text in which every grouping is explicit, for tests to compare.

namespace braid::test {

std::string print(const ast::Expr& expr);
std::string print(const ast::Query& query);
std::string print(const ast::Statement& statement);

/// Parses a script called `q`.
std::vector<ast::Statement> parse(std::string_view script, const ScriptSettings& settings = {});
/// Its statements, with `; ` between them.
std::string printed(std::string_view script, const ScriptSettings& settings = {});

/// A ScriptError as `line:column: message | remedy`.
std::string summary(const ScriptError& error);
/// The summary of a script's error, or `no error`.
std::string error_of(std::string_view script, const ScriptSettings& settings = {});

}  // namespace braid::test
