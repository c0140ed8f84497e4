// Measures how long a command takes to answer rows that arrive on pipes at a steady rate.
//
//     bench_latency ROWS_A_SECOND SECONDS COMMAND...
//
// Rows `id,time` go in turn to the command's descriptor 3 and to its standard input, each id to
// both. The command answers the second with a line that starts with the id. The latency runs from
// just before that row is written until its answer has been read. Prints percentiles as JSON.

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kPatience = 20s;

template <typename Result>
Result checked(Result result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

struct Pipe {
  Pipe() { checked(pipe2(ends.data(), O_CLOEXEC), "pipe"); }
  int reader() const { return ends[0]; }
  int writer() const { return ends[1]; }

  std::array<int, 2> ends{};
};

class Driver {
 public:
  Driver(char** command, std::size_t pairs) : sent_(pairs) {
    latencies_.reserve(pairs);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, second_.reader(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, answers_.writer(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, first_.reader(), 3);
    const int error = posix_spawnp(&child_, command[0], &actions, nullptr, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
    close(answers_.writer());
  }

  /// The first pair only shows that the command has started, and is not counted.
  std::vector<Clock::duration> run(Clock::duration spacing) {
    send(first_, 0);
    send(second_, 0);
    await_answers(1);
    Clock::time_point due = Clock::now();
    for (std::size_t id = 1; id < sent_.size(); ++id) {
      for (const Pipe* pipe : {&first_, &second_}) {
        due += spacing;
        while (read_answers(due) && Clock::now() < due) {
        }
        send(*pipe, id);
      }
    }
    await_answers(sent_.size());
    close(first_.writer());
    close(second_.writer());
    int status = 0;
    checked(waitpid(child_, &status, 0), "waitpid");
    if (status != 0) throw std::runtime_error("the command failed");
    return {latencies_.begin() + 1, latencies_.end()};
  }

 private:
  void send(const Pipe& pipe, std::size_t id) {
    const auto time = std::chrono::system_clock::now().time_since_epoch() / 1ms;
    const std::string row = std::to_string(id) + ',' + std::to_string(time) + '\n';
    sent_[id] = Clock::now();
    checked(write(pipe.writer(), row.data(), row.size()), "write");
  }

  void await_answers(std::size_t count) {
    while (latencies_.size() < count) {
      if (!read_answers(Clock::now() + kPatience)) throw std::runtime_error("answers are missing");
    }
  }

  /// False if none came before the deadline.
  bool read_answers(Clock::time_point deadline) {
    const auto wait = std::max(deadline - Clock::now(), Clock::duration::zero());
    const timespec timeout{wait / 1s, wait % 1s / 1ns};
    pollfd ready{answers_.reader(), POLLIN, 0};
    if (checked(ppoll(&ready, 1, &timeout, nullptr), "ppoll") == 0) return false;
    const ssize_t size = checked(read(ready.fd, buffer_.data(), buffer_.size()), "read");
    const Clock::time_point now = Clock::now();
    if (size == 0) throw std::runtime_error("the command ended early");
    unread_.append(buffer_.data(), static_cast<std::size_t>(size));
    std::size_t from = 0;
    for (std::size_t end = unread_.find('\n'); end != std::string::npos;
         end = unread_.find('\n', from)) {
      std::size_t id = 0;
      const bool is_header = std::from_chars(&unread_[from], &unread_[end], id).ec != std::errc();
      if (!is_header) latencies_.push_back(now - sent_.at(id));
      from = end + 1;
    }
    unread_.erase(0, from);
    return true;
  }

  Pipe first_;
  Pipe second_;
  Pipe answers_;
  pid_t child_ = 0;
  std::vector<Clock::time_point> sent_;
  std::vector<Clock::duration> latencies_;
  std::array<char, 1 << 16> buffer_{};
  std::string unread_;
};

void print_percentiles(std::vector<Clock::duration> latencies) {
  std::sort(latencies.begin(), latencies.end());
  const auto at = [&](std::size_t percent) {
    return latencies[(latencies.size() - 1) * percent / 100] / 1.0us;
  };
  std::printf(R"({"matches": %zu, "p50_us": %.1Lf, "p99_us": %.1Lf, "max_us": %.1Lf})"
              "\n",
              latencies.size(), at(50), at(99), at(100));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const long rate = argc > 3 ? std::stol(argv[1]) : 0;
    const long seconds = argc > 3 ? std::stol(argv[2]) : 0;
    if (rate < 2 || seconds < 1) {
      throw std::invalid_argument("usage: bench_latency ROWS_A_SECOND SECONDS COMMAND...");
    }
    Driver driver(argv + 3, static_cast<std::size_t>(1 + rate * seconds / 2));
    // By default a timer may fire 50 µs late, which would bunch the rows.
    prctl(PR_SET_TIMERSLACK, 1);
    print_percentiles(driver.run(Clock::duration(1s) / rate));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
