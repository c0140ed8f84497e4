// Runs are killed at seeded moments and started again, with other threads, batches and shards.

#include <doctest/doctest.h>

#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "tests/recovery/workload.hpp"

namespace braid::test {
namespace {

using std::chrono::steady_clock;

constexpr const char* kNow = "2025-03-01T09:00:00Z";

class Saboteur {
 public:
  Saboteur(int rows, int signal) : signal_(signal) { write_inputs(folder_, rows); }

  /// Goes round the scripts until so many signals have hit a run, and half of them one that had
  /// saved some work. Each run that is resumed to its end must leave the undisturbed bytes.
  void strike(std::vector<std::string> scripts, int times) {
    std::vector<Reference> references;
    for (std::size_t round = 0; hits_ < times || late_hits_ < times / 2; ++round) {
      REQUIRE(round < 50 * static_cast<std::size_t>(times));
      const std::size_t script = round % scripts.size();
      folder_.write("everything.sql", scripts[script]);
      INFO("round ", round, ": ", scripts[script].substr(scripts[script].rfind("= SINK")));
      if (script == references.size()) references.push_back(run_undisturbed());
      disturb(references[script]);
    }
  }

 private:
  struct Reference {
    Outputs outputs;
    steady_clock::duration time;
  };

  std::string pick(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  std::vector<std::string> command() {
    return workload_command({"--now", kNow, "--checkpoint", "saved", "--checkpoint-every",
                             pick({"0.2ms", "1ms", "3ms"}), "--threads", pick({"1", "2", "8"}),
                             "--shards", pick({"1", "1", "3"}), "--batch", pick({"3", "5", "8"})});
  }

  void run_to_end(const std::vector<std::string>& arguments) const {
    const Outcome outcome = run_braid(folder_.path(), arguments);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  }

  Reference run_undisturbed() {
    reset_outputs(folder_);
    run_to_end(workload_command({"--now", kNow}));
    const Outputs outputs = read_outputs(folder_);
    reset_outputs(folder_);
    const auto started = steady_clock::now();
    run_to_end(command());
    const auto time = steady_clock::now() - started;
    CHECK(differences(read_outputs(folder_), outputs) == "");
    return {outputs, time};
  }

  void disturb(const Reference& reference) {
    reset_outputs(folder_);
    for (auto strikes = 1 + random_() % 3; strikes > 0; --strikes) {
      Command run(folder_.path(), command());
      std::this_thread::sleep_for(reference.time * (random_() % 1000) / 1200);
      run.send(signal_);
      const Outcome outcome = run.wait();
      if (outcome.status == 0) break;
      REQUIRE_MESSAGE(outcome.status == 128 + signal_, outcome.err);
      ++hits_;
      late_hits_ += checkpoints_in(folder_).size() > 1 ? 1 : 0;
    }
    run_to_end(command());
    CHECK(differences(read_outputs(folder_), reference.outputs) == "");
  }

  ScratchFolder folder_;
  std::mt19937 random_{2025};
  int signal_;
  int hits_ = 0;
  int late_hits_ = 0;
};

}  // namespace

TEST_CASE("a run killed at 200 moments leaves the undisturbed bytes" *
          doctest::test_suite("heavy")) {
  Saboteur(6000, SIGKILL).strike(workload_scripts(), 200);
}

TEST_CASE("a run of all kinds of operator goes on after SIGKILL and after SIGTERM") {
  for (const int signal : {SIGKILL, SIGTERM}) {
    Saboteur(300, signal).strike({workload_scripts()[0]}, 4);
  }
}

}  // namespace braid::test
