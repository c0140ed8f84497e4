#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/shell/shell_state.hpp"

namespace braid::cli {

/// One of the shell's own commands, such as `.help`.
struct ShellCommand {
  enum class Takes { Nothing, Choice, Number, File, Statement, Topic };

  std::string_view name;
  std::string_view argument;  ///< As the help shows it.
  std::string_view help;
  /// A Statement keeps its place in the line, with blanks for the command.
  void (*perform)(ShellState& shell, const std::string& argument) = nullptr;
  Takes takes = Takes::Nothing;
  std::string_view choices{};  ///< Separated by blanks.
};

std::span<const ShellCommand> shell_commands();
/// By its name, or by a start that only it has; null if there is none.
const ShellCommand* find_shell_command(std::string_view name);

/// Whether the text is a whole command or whole statements, so that the prompt need read no more.
bool is_whole_entry(std::string_view text);
/// Performs it. A failure is an Error.
void perform_entry(ShellState& shell, const std::string& text);

}  // namespace braid::cli
