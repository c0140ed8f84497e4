#include "tests/brokers/servers.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

namespace braid::test {

HeldPort::HeldPort() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  const int yes = 1;
  if (::bind(socket_, generic, length) != 0 || ::getsockname(socket_, generic, &length) != 0 ||
      ::setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0) {
    throw std::runtime_error("cannot reserve a port");
  }
  number_ = ntohs(address.sin_port);
}

HeldPort::~HeldPort() {
  ::close(socket_);
}

Process::Process(const ScratchFolder& folder, std::vector<std::string> arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  const int log =
      ::open(folder.path("log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  id_ = ::fork();
  if (id_ == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(log, STDOUT_FILENO);
    ::dup2(log, STDERR_FILENO);
    if (::chdir(folder.path().c_str()) == 0) ::execvp(argv[0], argv.data());
    ::_exit(127);
  }
  ::close(log);
  if (id_ < 0) throw std::runtime_error("cannot start " + arguments[0]);
}

Process::~Process() {
  if (id_ == 0) return;
  send(SIGKILL);
  wait();
}

void Process::send(int signal) const {
  if (id_ != 0) ::kill(id_, signal);
}

bool Process::wait() {
  int status = 0;
  ::waitpid(std::exchange(id_, 0), &status, 0);
  return status == 0;
}

void run_program(const ScratchFolder& folder, std::vector<std::string> arguments) {
  const std::string name = arguments[0];
  if (!Process(folder, std::move(arguments)).wait()) {
    throw std::runtime_error(name + " is missing, or failed: " + folder.read("log"));
  }
}

namespace {

struct Certificates {
  Certificates() {
    make("ca", {"-noenc"});
    make("stranger", {"-noenc"});
    make("server",
         {"-noenc", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"});
    make("client",
         {"-passout", std::string("pass:") + kKeyPassword, "-CA", "ca.pem", "-CAkey", "ca.key"});
  }

  void make(const std::string& name, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                         "ec_paramgen_curve:P-256", "-subj", "/CN=" + name,
                                         "-keyout", name + ".key", "-out", name + ".pem"});
    run_program(folder, std::move(arguments));
  }

  ScratchFolder folder;
};

}  // namespace

const ScratchFolder& certificates() {
  static const Certificates made;
  return made.folder;
}

}  // namespace braid::test
