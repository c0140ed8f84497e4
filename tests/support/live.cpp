#include "tests/support/live.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

namespace braid::test {
namespace {

constexpr int kDeadlineMs = 30'000;

void require(bool holds, const std::string& action) {
  if (!holds) throw std::runtime_error("the test cannot " + action);
}

bool becomes_ready(int descriptor, short events, int milliseconds) {
  pollfd request{descriptor, events, 0};
  return ::poll(&request, 1, milliseconds) == 1;
}

Channel new_pipe(const std::string& path, int mode) {
  require(::mkfifo(path.c_str(), 0600) == 0, "make " + path);
  return Channel(::open(path.c_str(), mode | O_NONBLOCK | O_CLOEXEC));
}

sockaddr_in loopback(int port) {
  return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
}

sockaddr_in6 ipv6_loopback(int port) {
  return {AF_INET6, htons(port), 0, in6addr_loopback, 0};
}

template <typename Address>
int apply(int (*call)(int, const sockaddr*, socklen_t), int socket, const Address& address) {
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  constexpr int kStepMs = 5;
  for (int waited = 0; waited < kDeadlineMs; waited += kStepMs) {
    if (condition()) return true;
    ::usleep(kStepMs * 1000);
  }
  return false;
}

bool reports(const Command& command, std::string_view text) {
  return eventually([&] { return occurrences(command.err(), text) > 0; });
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

Channel::Channel(int descriptor) : descriptor_(descriptor) {
  require(descriptor >= 0, "open a channel");
  // Unlike ignoring the signal, this is not inherited by the commands under test.
  std::signal(SIGPIPE, [](int /*signal*/) {});
}

Channel::Channel(Channel&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), received_(std::move(other.received_)) {}

Channel Channel::pipe_to(const std::string& path) {
  return new_pipe(path, O_RDWR);
}

Channel Channel::pipe_from(const std::string& path) {
  return new_pipe(path, O_RDONLY);
}

Channel Channel::await_reader(const std::string& path) {
  int pipe = -1;
  eventually([&] { return (pipe = ::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0; });
  return Channel(pipe);
}

Channel Channel::append_to(const std::string& path) {
  return Channel(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
}

Channel Channel::connect(int port, bool ipv6) {
  Channel channel(::socket(ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int socket = channel.descriptor_;
  const int result = ipv6 ? apply(::connect, socket, ipv6_loopback(port))
                          : apply(::connect, socket, loopback(port));
  require(result == 0, "connect");
  ::fcntl(socket, F_SETFL, O_NONBLOCK);
  return channel;
}

void Channel::write(std::string_view text) const {
  require(offer(text, kDeadlineMs) == text.size(), "write");
}

std::size_t Channel::offer(std::string_view text, int milliseconds) const {
  std::size_t done = 0;
  while (done < text.size() && becomes_ready(descriptor_, POLLOUT, milliseconds)) {
    const ssize_t count = ::write(descriptor_, text.data() + done, text.size() - done);
    if (count < 0 && errno != EAGAIN) break;
    if (count > 0) done += count;
  }
  return done;
}

std::string Channel::read_until(std::string_view text) {
  std::string block(1 << 16, '\0');
  while ((text.empty() || received_.find(text) == std::string::npos) &&
         becomes_ready(descriptor_, POLLIN, kDeadlineMs)) {
    const ssize_t count = ::read(descriptor_, block.data(), block.size());
    if (count <= 0) break;
    received_.append(block, 0, count);
  }
  return received_;
}

bool Channel::is_drained() const {
  return !becomes_ready(descriptor_, POLLIN, 0);
}

void Channel::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

void Channel::reset() {
  const linger at_once{1, 0};
  ::setsockopt(descriptor_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close();
}

Server::Server() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  require(apply(::bind, socket_.descriptor(), address) == 0, "bind a port");
  ::getsockname(socket_.descriptor(), reinterpret_cast<sockaddr*>(&address), &size);
  port_ = ntohs(address.sin_port);
}

std::string Server::uri() const {
  return "tcp://127.0.0.1:" + std::to_string(port_);
}

Server& Server::listen() {
  require(::listen(socket_.descriptor(), SOMAXCONN) == 0, "listen");
  return *this;
}

Channel Server::accept() {
  require(becomes_ready(socket_.descriptor(), POLLIN, kDeadlineMs), "get a connection");
  return Channel(::accept4(socket_.descriptor(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

int announced_port(const Command& command) {
  require(reports(command, "listening on"), "find a port in: " + command.err());
  const std::string text = command.err();
  return std::stoi(text.substr(text.rfind(':', text.find('\n', text.find("listening on"))) + 1));
}

bool has_ipv6_loopback() {
  const int socket = ::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket < 0) return false;
  const Channel owner(socket);
  return apply(::bind, socket, ipv6_loopback(0)) == 0;
}

}  // namespace braid::test
