#pragma once

#include <braid/plugin.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

// Any exception stops the query with its message and the plugin's name.

namespace braid::plugin {

/// For `bind` to throw: the user sees a caret under that argument.
class BadArgument : public std::invalid_argument {
 public:
  BadArgument(const char* parameter, const std::string& message)
      : std::invalid_argument(message), parameter_(parameter) {}

  const char* parameter() const { return parameter_; }

 private:
  const char* parameter_;
};

namespace detail {

/// Leaves the callback if the host has stopped the query. The host knows the reason.
inline void check(braid_status status) {
  if (status != 0) throw std::runtime_error("the query has stopped");
}

inline braid_error keep_message(const char* message) noexcept {
  thread_local char kept[1024] = {};
  return strncpy(kept, message, sizeof kept - 1);
}

/// Runs the body of a callback, and turns an exception into its result.
template <typename Body>
braid_error guarded(Body&& body) noexcept {
  try {
    std::forward<Body>(body)();
    return nullptr;
  } catch (const std::exception& error) {
    return keep_message(error.what());
  } catch (...) {
    return "it threw something that is not a std::exception";
  }
}

}  // namespace detail
}  // namespace braid::plugin
