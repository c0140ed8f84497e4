#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace braid {

/// The version of the library, such as `1.2.0`.
const char* version();

/// Every failure of the engine. what() is the diagnostic as the command prints it.
class Error : public std::runtime_error {
 public:
  /// The values are the command's exit statuses.
  enum class Kind {
    Run = 1,     ///< Data, I/O or a limit.
    Script = 2,  ///< The script or the options.
  };

  Error(Kind kind, const std::string& diagnostic) : std::runtime_error(diagnostic), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct Script {
  std::string text;
  std::string name = "<script>";  ///< For messages.
  std::string folder{};           ///< Where its relative paths start; empty for the working folder.

  /// Reads a file, or standard input for `-`.
  static Script from_file(const std::string& path);
};

/// The command's flags; see docs/command.md.
struct Options {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  Pairs inputs;     ///< Name and URI.
  Pairs tables;     ///< Name and URI.
  Pairs settings;   ///< `NAME.OPTION` and value.
  Pairs outputs;    ///< The result's name, which may be empty if there is only one, and URI.
  Pairs variables;  ///< Name and value.

  std::string format;       ///< Of standard output: `csv`, `jsonl` or `table`.
  std::string errors_file;  ///< Takes row errors, which otherwise stop the run.
  std::string stats_file;
  std::string now;  ///< The value of CURRENT_TIMESTAMP(), as an ISO timestamp.
  bool times = false;
  bool optimize = true;
  /// Saves and restores every operator after every batch, to test that none forgets anything.
  bool rehearse_recovery = false;
  std::size_t threads = 0;     ///< 0 for one per core.
  std::size_t batch_rows = 0;  ///< 0 for the default.
  std::size_t max_memory = 0;  ///< Bytes of operator state; 0 for no limit.
};

enum class Notation { Text, Json, Dot, Markdown };

/// The operators and functions, and the means to run scripts that use them.
class Engine {
 public:
  /// Takes each warning, and the count of rejected rows at the end of a run.
  using MessageHandler = std::function<void(const std::string&)>;

  /// Without a handler, messages go to standard error.
  explicit Engine(const std::vector<std::string>& plugins = {}, MessageHandler on_message = {});
  ~Engine();

  /// Runs the script until its inputs end or cancel() is called.
  void run(const Script& script, const Options& options = {});

  /// Makes the current run, and every later one, write what is certain and return. It may be called
  /// from another thread or from a signal handler.
  void cancel() noexcept;

  /// Parses and binds the script, reading no more than a sample of its inputs.
  void check(const Script& script, const Options& options = {}) const;

  /// The plan, as text, JSON or DOT.
  std::string explain(const Script& script, const Options& options = {},
                      Notation notation = Notation::Text) const;

  /// The reference of one operator or function, or of all if `name` is empty: text, JSON or
  /// Markdown.
  std::string describe_operators(const std::string& name, Notation notation) const;
  std::string describe_functions(const std::string& name, Notation notation) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace braid
