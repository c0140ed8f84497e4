#include "tests/command/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <stdexcept>
#include <utility>

namespace braid::test {
namespace {

constexpr int kPatienceMilliseconds = 60'000;

/// Takes a character or a whole escape sequence off the front.
std::string_view take_code(std::string_view& text) {
  std::size_t length = 1;
  if (text.front() == '\x1b') {
    const auto is_final = [](unsigned char c) { return std::isalpha(c) != 0 || c == '@'; };
    length =
        std::min<std::size_t>(std::ranges::find_if(text, is_final) - text.begin() + 1, text.size());
  }
  const std::string_view code = text.substr(0, length);
  text.remove_prefix(length);
  return code;
}

std::string plain(std::string_view transcript) {
  std::string text;
  while (!transcript.empty()) {
    const std::string_view code = take_code(transcript);
    if (code != "\r" && code.front() != '\x1b') text += code;
  }
  return text;
}

void write_whole(int descriptor, std::string_view text) {
  if (::write(descriptor, text.data(), text.size()) != static_cast<ssize_t>(text.size())) {
    throw std::runtime_error("cannot write to braid");
  }
}

}  // namespace

Terminal::Terminal(const ScratchFolder& folder, const std::string& command) {
  const std::string line =
      "unset XDG_STATE_HOME EDITRC; export TERM=xterm LC_ALL=C HOME=$PWD "
      "PATH='" +
      binary_path("") + "':$PATH; " + command;
  const winsize size{.ws_row = 50, .ws_col = 80};
  process_ = ::forkpty(&master_, nullptr, nullptr, &size);
  if (process_ < 0) throw std::runtime_error("cannot open a pseudo-terminal");
  if (process_ > 0) {
    ::fcntl(master_, F_SETFD, FD_CLOEXEC);
    return;
  }
  std::signal(SIGINT, SIG_DFL);
  if (::chdir(folder.path().c_str()) == 0) ::execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
  ::_exit(127);
}

Terminal::~Terminal() {
  if (process_ > 0) {
    ::kill(-process_, SIGKILL);
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
  }
  ::close(master_);
}

void Terminal::type(std::string_view keys) const {
  write_whole(master_, keys);
}

bool Terminal::read_more() {
  pollfd output{master_, POLLIN, 0};
  if (::poll(&output, 1, kPatienceMilliseconds) == 0) {
    throw std::runtime_error("braid has fallen silent after:\n" + plain(transcript_));
  }
  char block[4096];
  const ssize_t count = ::read(master_, block, sizeof block);
  if (count > 0) transcript_.append(block, count);
  return count > 0;
}

std::string Terminal::until(std::string_view text) {
  do {
    const std::string all = plain(transcript_);
    const std::size_t at = all.find(text, seen_);
    if (at == std::string::npos) continue;
    const std::size_t from = std::exchange(seen_, at + text.size());
    return all.substr(from, seen_ - from);
  } while (read_more());
  throw std::runtime_error("braid has ended after:\n" + plain(transcript_));
}

int Terminal::wait() {
  while (read_more()) continue;
  int status = 0;
  ::waitpid(std::exchange(process_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string Terminal::screen() const {
  std::string text;
  std::size_t cursor = 0;
  for (std::string_view rest = transcript_; !rest.empty();) {
    const std::string_view code = take_code(rest);
    if (code == "\r") {
      cursor = text.rfind('\n') + 1;
    } else if (code == "\n") {
      cursor = (text += '\n').size();
    } else if (code == "\x1b[K") {
      text.resize(cursor);
    } else if (code.front() != '\x1b') {
      text.replace(cursor++, 1, code);
    }
  }
  return text;
}

NamedPipe::NamedPipe(const std::string& path)
    : descriptor_(::mkfifo(path.c_str(), 0600) == 0 ? ::open(path.c_str(), O_RDWR | O_CLOEXEC)
                                                    : -1) {}

void NamedPipe::write(std::string_view text) const {
  write_whole(descriptor_, text);
}

int NamedPipe::unread() const {
  int bytes = 0;
  ::ioctl(descriptor_, FIONREAD, &bytes);
  return bytes;
}

void NamedPipe::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

}  // namespace braid::test
