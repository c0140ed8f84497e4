#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "braid/options.hpp"

namespace braid::cli {

/// All that the command shows while something runs. It erases the line of progress before it writes
/// anything else, so that the two never mix. Any thread may use it.
class Screen {
 public:
  /// To standard output. Throws an Error if that fails.
  void print(std::string_view text);
  /// A line on standard error.
  void say(const std::string& message);

  /// Watches the runs that take its options: their tables fit the terminal, and if standard error
  /// is one, it shows their progress after a moment, and until this object ends.
  class Watch {
   public:
    Watch(Screen& screen, Options& options, bool shows_progress);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    /// One run has ended, and another may follow.
    void restart();

   private:
    void draw_now_and_then();

    Screen& screen_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    std::optional<Progress> progress_;
    bool has_ended_ = false;
    std::condition_variable ended_;
    std::thread drawer_;
  };

 private:
  bool write(int descriptor, std::string_view text);
  void erase_progress();

  std::mutex mutex_;
  std::string progress_line_;  ///< As it stands on the screen.
  bool is_in_mid_line_ = false;
  std::chrono::steady_clock::time_point written_{};
};

/// Whether a run may take its rows from the keyboard, which leaves no line for progress.
bool reads_keyboard(std::string_view script, const Options& options);

}  // namespace braid::cli
