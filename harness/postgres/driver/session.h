// One client's connection, passed on to the server a request at a time.
#pragma once

#include <optional>
#include <string>

#include "walcrash/postgres/driver/promises.h"
#include "walcrash/postgres/driver/wire.h"

namespace walcrash::postgres {

class Session {
 public:
  // `places` is null unless the client is the psql that runs the script.
  Session(Wire client, Promises& promises, Places* places)
      : client_(std::move(client)), promises_(&promises), places_(places) {}

  // Until either side has gone.
  void run();

 private:
  bool server_speaks_first() const;
  void from_client(const Message& message);
  void from_server(Message message);
  void begin(std::string text);
  void end(char status);
  // Whether the script is to go on past this error, as a client would after a fault.
  bool excuses(const Message& error);
  bool reconnect();

  Wire client_;
  Promises* promises_;
  Places* places_;
  std::optional<Wire> server_;
  Message hello_;  // the client's first message

  std::optional<Statement> statement_;  // the running one
  std::optional<std::string> setting_;  // synchronous_commit, as it began
  std::string place_;
  bool awaiting_ = true;  // the client has had its say, until the server is ready again
  bool copying_ = false;  // but may send the data of a COPY
  bool simple_ = true;    // the statement came as one message
  bool aborted_ = false;  // the transaction takes nothing but a rollback
  bool excused_ = false;  // the running statement's error was kept from the client
  bool fault_seen_ = false;
};

}  // namespace walcrash::postgres
