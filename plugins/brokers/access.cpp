#include "plugins/brokers/access.hpp"

#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <system_error>

namespace brokers {
namespace {

using braid::plugin::BadArgument;
using braid::plugin::Parameter;
using braid::plugin::Setup;

std::string readable_file(const Setup& setup, const char* option) {
  std::string path(setup.text(option));
  if (!path.empty() && ::access(path.c_str(), R_OK) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw BadArgument(option, "cannot read '" + path + "': " + reason + "; " + option +
                                  " is the path of a PEM file");
  }
  return path;
}

}  // namespace

Access::Access(const Setup& setup, const braid::plugin::Address& address)
    : user(setup.text("user", address.user)),
      password(setup.text("password", address.password)),
      ca_file(readable_file(setup, "ca_file")),
      cert_file(readable_file(setup, "cert_file")),
      key_file(readable_file(setup, "key_file")),
      key_password(setup.text("key_password")),
      uses_tls(std::string_view(address.scheme) == "mqtts" || !ca_file.empty() ||
               !cert_file.empty()),
      connect_timeout(setup.integer("connect_timeout")) {
  if (const auto tls = setup.find("tls")) {
    if (uses_tls && tls->integer == 0) {
      throw BadArgument("tls", "the URI or a certificate asks for TLS; leave out tls = false");
    }
    uses_tls = tls->integer != 0;
  }
  if (user.empty() && !password.empty()) {
    throw BadArgument("password", "a password needs a user; add user = '...'");
  }
  if (cert_file.empty() && !key_file.empty()) {
    throw BadArgument("key_file", "a key needs its certificate; add cert_file = '...'");
  }
  if (key_file.empty()) key_file = cert_file;
}

std::vector<Parameter> Access::parameters_after(std::vector<Parameter> own) {
  const auto secret = [](const char* name, const char* help) {
    return Parameter{.name = name, .kind = BRAID_PARAMETER_TEXT, .help = help, .secret = true};
  };
  const auto file = [](const char* name, const char* help) {
    return Parameter{.name = name, .kind = BRAID_PARAMETER_TEXT, .help = help, .path = true};
  };
  own.insert(
      own.end(),
      {{"user", BRAID_PARAMETER_TEXT, "The name to log in with."},
       secret("password", "Its password, best written as '${env:NAME}'."),
       {"tls", BRAID_PARAMETER_BOOLEAN, "Whether to use TLS. ca_file and cert_file imply it."},
       file("ca_file", "The authorities to trust, as PEM. Default: those of the system."),
       file("cert_file", "The client's certificate, as PEM."),
       file("key_file", "Its private key. Default: the one in cert_file."),
       secret("key_password", "The password of that key."),
       {"connect_timeout", BRAID_PARAMETER_DURATION,
        "How long to keep trying a broker that is not there at the start. Default: briefly."}});
  return own;
}

const char* tls_remedy(std::string_view reason) {
  const auto says = [&](std::string_view words) { return reason.find(words) != reason.npos; };
  if (says("host name")) return "use the name in the broker's certificate as the URI's host";
  if (says("verify failed")) {
    return "set ca_file to the authority that signed the broker's certificate, and check that "
           "the certificate is current and names the URI's host";
  }
  if (says("load CA") || says("ssl.ca.")) return "ca_file must hold certificates in PEM form";
  if (says("client cert") || says("client key") || says("Client cert") || says("ssl.key.") ||
      says("ssl.certificate.")) {
    return "cert_file and key_file must be a pair in PEM form, and an encrypted key needs its "
           "key_password";
  }
  return "check that this port speaks TLS, and whether the broker asks for a client certificate "
         "(cert_file and key_file) from an authority that it trusts";
}

HostAndPort::HostAndPort(std::string_view text, int default_port) : port(default_port) {
  const std::size_t colon = text.rfind(':');
  if (colon != text.npos && !text.ends_with(']')) {
    const std::string_view digits = text.substr(colon + 1);
    const char* const end = digits.data() + digits.size();
    const auto parsed = std::from_chars(digits.data(), end, port);
    if (parsed.ec != std::errc() || parsed.ptr != end || port < 1 || port > 65535) {
      throw BadArgument("uri", "the port must be a number from 1 to 65535");
    }
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty()) throw BadArgument("uri", "the URI names no host; write one after the //");
  host = text;
}

}  // namespace brokers
