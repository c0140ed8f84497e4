#pragma once

#include <csignal>
#include <string>

namespace braid::cli {

/// The keys on a terminal's standard input, and the signals that a prompt answers. Pasted text is
/// taken in whole, so that the terminal does not echo its rest while its first statement runs.
class Keyboard {
 public:
  enum class Event { Key, Interrupt, Redraw, Resume, End };

  struct Input {
    Event event = Event::Key;
    wchar_t key = 0;
    bool is_pasted = false;
  };

  /// While it lives, the signals wait for next(), and the terminal marks what is pasted.
  class Attention {
   public:
    Attention();
    Attention(const Attention&) = delete;
    Attention& operator=(const Attention&) = delete;
    ~Attention();

   private:
    sigset_t blocked_before_{};
  };

  Keyboard();
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard();

  Input next();
  /// Forgets what was typed or pasted ahead.
  void discard();

 private:
  /// Key if more bytes have come, or none within the time; -1 waits for good.
  Event read_more(int milliseconds);
  Event read_paste();
  /// False if the next character is not all there, or is to be passed over.
  bool take_character(Input& input);

  int signals_;
  std::string pending_;
  std::size_t taken_ = 0;      ///< Of pending_.
  std::size_t paste_end_ = 0;  ///< Likewise.
};

}  // namespace braid::cli
