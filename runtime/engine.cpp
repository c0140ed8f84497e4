#include <fmt/core.h>
#include <sched.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <set>

#include "braid/braid.hpp"
#include "core/task_pool.hpp"
#include "core/text/parse.hpp"
#include "operators/builtins.hpp"
#include "planner/explain.hpp"
#include "planner/finish.hpp"
#include "planner/lower.hpp"
#include "plugins/loader/loader.hpp"
#include "runtime/executor.hpp"
#include "runtime/reference.hpp"

namespace braid {
namespace {

/// Large enough to spread the cost of a call, small enough that a batch stays in the core's cache.
constexpr std::size_t kDefaultBatchRows = 4096;
/// Reading stops here, well past the parser's limit, so that a wrong file is refused quickly.
constexpr std::size_t kMostScriptBytesRead = std::size_t{17} << 20;

/// Runs `action`, and turns what the layers below throw into the public Error.
template <typename Action>
auto guarded(Action action) {
  try {
    return action();
  } catch (const ScriptError& error) {
    throw Error(Error::Kind::Script, error.what());
  } catch (const RunError& error) {
    throw Error(Error::Kind::Run, error.what());
  } catch (const std::bad_alloc&) {
    throw Error(Error::Kind::Run,
                render_diagnostic("error", {}, "out of memory",
                                  "`braid explain` shows what bounds each operator's state, and "
                                  "--max-memory names the one that grows"));
  }
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Time current_time(const Options& options) {
  Time now = std::chrono::duration_cast<std::chrono::microseconds>(
                 std::chrono::system_clock::now().time_since_epoch())
                 .count() *
             kMicrosecond;
  if (!options.now.empty() && !parse_timestamp(options.now, now)) {
    throw ScriptError({}, fmt::format("--now: '{}' is not a timestamp", options.now),
                      "write it like 2025-03-01T09:00:00Z");
  }
  return now;
}

/// A script's finished plan, with everything that the plan refers to.
struct Prepared {
  Prepared(const Registry& registry, const Engine::MessageHandler& on_message, const Script& script,
           const Options& options, bool sample_only)
      : tasks(options.threads != 0 ? options.threads : usable_cores()),
        environment{registry,
                    tasks,
                    current_time(options),
                    script.folder,
                    sample_only,
                    [this, &on_message](const std::string& warning) {
                      if (warnings.insert(warning).second) on_message(warning);
                    }},
        plan(lower_script({script.name, script.text},
                          {options.inputs,
                           options.tables,
                           options.settings,
                           options.outputs,
                           options.variables,
                           options.format,
                           options.times,
                           {options.errors_file, options.stats_file}},
                          environment)) {
    finish_plan(plan, options.optimize);
  }

  std::set<std::string> warnings;
  TaskPool tasks;
  Environment environment;
  Plan plan;
};

}  // namespace

const char* version() {
  return BRAID_VERSION;
}

Script Script::from_file(const std::string& path) {
  const bool is_stdin = path == "-";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen(is_stdin ? "/dev/stdin" : path.c_str(), "re"), &std::fclose);
  Script script{"", is_stdin ? "<stdin>" : path, std::filesystem::path(path).parent_path()};
  std::string block(1 << 16, '\0');
  while (file && script.text.size() < kMostScriptBytesRead) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (count == 0) break;
    script.text.append(block, 0, count);
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw Error(
        Error::Kind::Script,
        render_diagnostic("error", {},
                          fmt::format("cannot read the script {}: {}", path, std::strerror(errno)),
                          "give the path of a script, or its text with -e"));
  }
  return script;
}

struct Engine::State {
  Registry registry;
  MessageHandler on_message;
  StopSignal stop;
};

Engine::Engine(const std::vector<std::string>& plugins, MessageHandler on_message)
    : state_(std::make_unique<State>()) {
  state_->on_message = on_message ? std::move(on_message) : [](const std::string& message) {
    std::fputs((message + "\n").c_str(), stderr);
  };
  guarded([&] {
    register_builtins(state_->registry);
    load_plugins(state_->registry, plugins, [this](const std::string& note) {
      state_->on_message(render_diagnostic("note", {}, note));
    });
  });
}

Engine::~Engine() = default;

void Engine::run(const Script& script, const Options& options) {
  guarded([&] {
    const Prepared prepared(state_->registry, state_->on_message, script, options, false);
    execute(
        prepared.plan,
        {options.batch_rows != 0 ? options.batch_rows : kDefaultBatchRows, options.max_memory,
         options.errors_file, options.stats_file, state_->on_message, options.rehearse_recovery},
        state_->stop);
  });
}

void Engine::cancel() noexcept {
  state_->stop.raise();
}

void Engine::check(const Script& script, const Options& options) const {
  explain(script, options);
}

std::string Engine::explain(const Script& script, const Options& options, Notation notation) const {
  return guarded([&] {
    const Prepared prepared(state_->registry, state_->on_message, script, options, true);
    if (notation == Notation::Json) return explain_as_json(prepared.plan);
    return notation == Notation::Dot ? explain_as_dot(prepared.plan)
                                     : explain_as_text(prepared.plan);
  });
}

std::string Engine::describe_operators(const std::string& name, Notation notation) const {
  return guarded([&] { return operator_reference(state_->registry, name, notation); });
}

std::string Engine::describe_functions(const std::string& name, Notation notation) const {
  return guarded([&] { return function_reference(state_->registry, name, notation); });
}

}  // namespace braid
