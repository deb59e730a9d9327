// PostgreSQL's client protocol, on Unix sockets: as much as it takes to pass it on.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "walcrash/base/file.h"

namespace walcrash::postgres {

struct Message {
  char type = 0;  // 0 for a client's first message, which has none
  std::string body;
};

// A field of an error, as 'C' for its SQLSTATE; empty if it has none.
std::string_view error_field(const Message& error, char code);

// One end of a connection. A peer that has gone is no error: reads give nothing, and writes vanish.
class Wire {
 public:
  explicit Wire(Fd socket) : socket_(std::move(socket)) {}

  // To the server whose socket is in `folder`; none if it does not listen.
  static std::optional<Wire> connect(const std::string& folder);
  // A socket on which clients that are given `folder` as their host arrive.
  static Fd listen(const std::string& folder);

  int fd() const { return socket_.get(); }
  std::optional<Message> read() const;
  std::optional<Message> read_first() const;
  void write(const Message& message) const;

  // Sends `request` to an idle server, and reads until it is ready again. Returns the first value
  // of the answer, or else an empty string; none after an error.
  std::optional<std::string> exchange(const Message& request) const;

 private:
  std::optional<Message> read_body(char type) const;

  Fd socket_;
};

Message query(std::string_view sql);

// Runs `sql` as the superuser, in a connection of its own. Answers as Wire::exchange does.
std::optional<std::string> ask(const std::string& folder, std::string_view sql);

}  // namespace walcrash::postgres
