#pragma once

#include <memory>
#include <vector>

#include "parser/parser.hpp"

namespace braid::script {

/// Runs Odysseus Script's directives from top to bottom, and hands the text between its commands
/// to the grammar.
std::vector<ast::Statement> run_script(const std::shared_ptr<const ScriptFile>& script,
                                       const ScriptSettings& settings);

}  // namespace braid::script
