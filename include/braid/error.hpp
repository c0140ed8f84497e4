#pragma once

#include <stdexcept>
#include <string>

/// Marks what the library exports. Everything else in it is hidden.
#define BRAID_PUBLIC __attribute__((visibility("default")))

namespace braid {

/// Every failure of the engine. what() is the diagnostic as the command prints it.
class BRAID_PUBLIC Error : public std::runtime_error {
 public:
  /// The values are the command's exit statuses.
  enum class Kind {
    Run = 1,     ///< Data, I/O or a limit.
    Script = 2,  ///< The script, the options, or a call that cannot be right.
  };

  Error(Kind kind, const std::string& diagnostic) : std::runtime_error(diagnostic), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

namespace detail {

/// Throws the Error for a call that cannot be right.
[[noreturn]] BRAID_PUBLIC void refuse_call(const std::string& message, const std::string& remedy);

}  // namespace detail
}  // namespace braid
