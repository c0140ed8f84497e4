#include <malloc.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "braid/braid.hpp"
#include "cli/flags.hpp"
#include "cli/scaffold.hpp"

namespace braid::cli {
namespace {

std::atomic<Job*> running_job = nullptr;
volatile std::sig_atomic_t stopping_signal = 0;

/// While it lives, SIGINT and SIGTERM let the run write what is certain. A second one kills at
/// once.
class StopOnSignal {
 public:
  explicit StopOnSignal(Job& job) {
    running_job = &job;
    struct sigaction action {};
    action.sa_flags = SA_RESETHAND;
    action.sa_handler = [](int signal) {
      stopping_signal = signal;
      if (Job* running = running_job) running->cancel();
    };
    for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
  }
  ~StopOnSignal() { running_job = nullptr; }
};

/// Batches come and go by the thousand. By default glibc hands their memory back to the kernel each
/// time, and faulting it in again costs more than the query.
void keep_freed_memory() {
  constexpr int kMebibyte = 1 << 20;
  ::mallopt(M_MMAP_THRESHOLD, 4 * kMebibyte);
  ::mallopt(M_TRIM_THRESHOLD, 64 * kMebibyte);
}

Script script_of(const Request& request) {
  if (request.script_texts.empty()) return Script::from_file(request.script_path);
  Script script{"", "<-e>"};
  for (const std::string& text : request.script_texts) script.text += text + "\n";
  return script;
}

void print(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void perform(const Request& request) {
  const Engine engine(request.plugins);
  switch (request.verb) {
    case Verb::Run: {
      const Script script = script_of(request);
      std::signal(SIGPIPE, SIG_IGN);
      Job job = engine.start(script, request.options);
      const StopOnSignal guard(job);
      return job.finish();
    }
    case Verb::Check:
      return engine.check(script_of(request), request.options);
    case Verb::Explain:
      return print(engine.explain(script_of(request), request.options, request.notation));
    case Verb::Operators:
      return print(engine.describe_operators(request.name, request.notation));
    case Verb::Functions:
      return print(engine.describe_functions(request.name, request.notation));
    case Verb::NewPlugin:
      return print(scaffold_plugin(engine, request.name));
  }
}

int run_command(int argc, const char* const* argv) {
  keep_freed_memory();
  const auto flags = read_flags(argc, argv);
  if (const int* status = std::get_if<int>(&flags)) return *status;
  perform(std::get<Request>(flags));
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw Error(Error::Kind::Run, "braid: error: cannot write to standard output");
  }
  // Dying of the signal tells a shell that the run was interrupted, and did not finish.
  if (stopping_signal != 0) std::raise(stopping_signal);
  return 0;
}

}  // namespace
}  // namespace braid::cli

int main(int argc, char** argv) {
  try {
    return braid::cli::run_command(argc, argv);
  } catch (const braid::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return static_cast<int>(error.kind());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "braid: internal error: %s\n  hint: please report it, with the script\n",
                 error.what());
    return static_cast<int>(braid::Error::Kind::Run);
  }
}
