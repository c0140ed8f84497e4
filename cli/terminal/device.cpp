#include "cli/terminal/device.hpp"

#include <dirent.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <string>

namespace braid::cli {
namespace {

bool filters_to(pid_t process, dev_t terminal) {
  const std::string descriptors = "/proc/" + std::to_string(process) + "/fd/";
  struct stat input {};
  struct stat output {};
  return ::stat((descriptors + "0").c_str(), &input) == 0 && S_ISFIFO(input.st_mode) &&
         ::stat((descriptors + "1").c_str(), &output) == 0 && output.st_rdev == terminal;
}

}  // namespace

bool is_terminal(int descriptor) {
  return ::isatty(descriptor) != 0;
}

bool is_screen(int descriptor) {
  const char* kind = std::getenv("TERM");
  return is_terminal(descriptor) && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t screen_width(int descriptor) {
  winsize size{};
  return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool is_in_background(int descriptor) {
  const pid_t foreground = ::tcgetpgrp(descriptor);
  return foreground > 0 && foreground != ::getpgrp();
}

bool shares_terminal_with_pipeline(int descriptor) {
  struct stat output {};
  struct stat terminal {};
  if (::fstat(STDOUT_FILENO, &output) != 0 || !S_ISFIFO(output.st_mode)) return false;
  if (::fstat(descriptor, &terminal) != 0) return false;
  const std::unique_ptr<DIR, int (*)(DIR*)> processes(::opendir("/proc"), &::closedir);
  while (const dirent* entry = processes ? ::readdir(processes.get()) : nullptr) {
    const auto process = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (process > 0 && ::getpgid(process) == ::getpgrp() && filters_to(process, terminal.st_rdev)) {
      return true;
    }
  }
  return false;
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = ::write(descriptor, text.data(), text.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    if (count >= 0) text.remove_prefix(count);
    pollfd room{descriptor, POLLOUT, 0};
    if (!text.empty()) ::poll(&room, 1, -1);
  }
  return true;
}

}  // namespace braid::cli
