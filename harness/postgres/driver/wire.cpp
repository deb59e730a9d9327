#include "walcrash/postgres/driver/wire.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

using namespace std::string_literals;

constexpr std::size_t kLengthBytes = 4;

// Calls connect or bind.
template <typename Call>
Fd socket_in(const std::string& folder, Call call) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  (folder + "/.s.PGSQL.5432").copy(&address.sun_path[0], sizeof address.sun_path - 1);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket) fail_errno("cannot make a socket");
  const auto* general = reinterpret_cast<const sockaddr*>(&address);
  return call(socket.get(), general, sizeof address) == 0 ? std::move(socket) : Fd();
}

bool receive(int socket, void* out, std::size_t size) {
  return size == 0 || ::recv(socket, out, size, MSG_WAITALL) == static_cast<ssize_t>(size);
}

}  // namespace

std::string_view error_field(const Message& error, char code) {
  for (const std::string_view field : split(error.body, '\0')) {
    if (field.starts_with(code)) return field.substr(1);
  }
  return {};
}

std::optional<Wire> Wire::connect(const std::string& folder) {
  Fd socket = socket_in(folder, ::connect);
  if (!socket) return std::nullopt;
  return Wire(std::move(socket));
}

Fd Wire::listen(const std::string& folder) {
  Fd socket = socket_in(folder, ::bind);
  if (!socket || ::listen(socket.get(), SOMAXCONN) != 0) fail_errno("cannot listen in {}", folder);
  return socket;
}

std::optional<Message> Wire::read() const {
  char type = 0;
  return receive(fd(), &type, 1) ? read_body(type) : std::nullopt;
}

std::optional<Message> Wire::read_first() const {
  return read_body(0);
}

std::optional<Message> Wire::read_body(char type) const {
  std::uint32_t length = 0;
  if (!receive(fd(), &length, kLengthBytes) || ntohl(length) < kLengthBytes) return std::nullopt;
  Message message{type, std::string(ntohl(length) - kLengthBytes, '\0')};
  if (!receive(fd(), message.body.data(), message.body.size())) return std::nullopt;
  return message;
}

void Wire::write(const Message& message) const {
  const std::uint32_t length =
      htonl(static_cast<std::uint32_t>(message.body.size() + kLengthBytes));
  std::string header(kLengthBytes, '\0');
  std::memcpy(header.data(), &length, kLengthBytes);
  const std::string bytes =
      std::string(message.type == 0 ? 0 : 1, message.type) + header + message.body;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return;
    rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> Wire::exchange(const Message& request) const {
  // A row starts with the count of its values, and the length of the first.
  constexpr std::size_t kRowHeader = 2 + kLengthBytes;
  write(request);
  std::optional<std::string> answer = "";
  while (const std::optional<Message> message = read()) {
    if (message->type == 'Z') return answer;
    if (message->type == 'E') answer.reset();
    if (message->type == 'D') answer = message->body.substr(kRowHeader);
  }
  return std::nullopt;
}

Message query(std::string_view sql) {
  return {'Q', std::string(sql) + '\0'};
}

std::optional<std::string> ask(const std::string& folder, std::string_view sql) {
  const char* own = std::getenv("WALCRASH_PG_SESSION");  // see common.sh
  const Message hello{0, "\0\3\0\0user\0postgres\0options\0-c synchronous_commit=on "s +
                             (own == nullptr ? "" : own) + "\0\0"s};
  const std::optional<Wire> server = Wire::connect(folder);
  if (!server || !server->exchange(hello)) return std::nullopt;
  std::optional<std::string> answer = server->exchange(query(sql));
  server->write({'X', {}});
  return answer;
}

}  // namespace walcrash::postgres
