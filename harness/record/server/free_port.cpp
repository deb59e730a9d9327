#include "walcrash/record/server/free_port.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <fstream>
#include <random>

#include "walcrash/base/error.h"

namespace walcrash::record {
namespace {

constexpr unsigned kLowestPort = 12000;  // most services have theirs below
constexpr unsigned kFewestChoices = 1000;
constexpr unsigned kPortTries = 1000;

// Just below those that the kernel gives to clients.
unsigned highest_port() {
  unsigned first_of_clients = 0;
  std::ifstream("/proc/sys/net/ipv4/ip_local_port_range") >> first_of_clients;
  return (first_of_clients >= kLowestPort + kFewestChoices ? first_of_clients : 32768) - 1;
}

// Empty if the address is taken.
template <typename Address>
Fd socket_at(int family, const Address& address) {
  Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket) fail_errno("cannot look for a free port for the server");
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  return ::bind(socket.get(), generic, sizeof address) == 0 ? std::move(socket) : Fd();
}

// The port itself must stay unbound, so an abstract socket stands for it. That has the port's
// scope, the network namespace, and goes with its process.
Fd claim_port(std::uint16_t port) {
  sockaddr_un name{.sun_family = AF_UNIX};
  fmt::format_to(&name.sun_path[1], "walcrash-port-{}", port);
  return socket_at(AF_UNIX, name);
}

}  // namespace

FreePort::FreePort() {
  std::random_device random;
  std::uniform_int_distribution<unsigned> ports(kLowestPort, highest_port());
  for (unsigned tries = 0; tries < kPortTries; ++tries) {
    number_ = static_cast<std::uint16_t>(ports(random));
    claim_ = claim_port(number_);
    if (claim_ &&
        socket_at(AF_INET, sockaddr_in{.sin_family = AF_INET, .sin_port = htons(number_)}))
      return;
  }
  fail("found no free port for the server from {} to {}", ports.min(), ports.max());
}

}  // namespace walcrash::record
