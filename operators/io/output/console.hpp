#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace braid {

/// Standard output as one job sees it.
struct Console {
  /// If set, it takes the text in place of the descriptor.
  std::function<void(std::string_view)> print{};
  /// The screen columns that a table fits into, and the rows that it shows; 0 for no limit.
  std::size_t table_width = 0;
  std::size_t table_rows = 0;
  /// Set by a table that is still open: ends it where it stands, for a run that stops early.
  std::function<void()> end_table{};

  /// The one that an output takes if it is opened on this thread now; null if there is none.
  static Console*& current() {
    static thread_local Console* console = nullptr;
    return console;
  }

  /// Makes a console the current one while it lives.
  class Scope {
   public:
    explicit Scope(Console& console) { current() = &console; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current() = outer_; }

   private:
    Console* outer_ = current();
  };
};

}  // namespace braid
