// One client's connection, passed on to the server a request at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "walcrash/postgres/driver/promises.h"
#include "walcrash/postgres/driver/psql.h"
#include "walcrash/postgres/driver/second_connection.h"
#include "walcrash/postgres/driver/turns.h"
#include "walcrash/postgres/driver/wire.h"

namespace walcrash::postgres {

class Session {
 public:
  // What a session has whose client is the psql of a script.
  struct OfScript {
    Psql* psql = nullptr;
    std::size_t number = 0;
    Turns* turns = nullptr;
    SecondConnection* second = nullptr;
  };

  Session(Wire client, Promises& promises, std::optional<OfScript> script)
      : client_(std::move(client)), promises_(&promises), script_(script) {}

  // Until either side has gone.
  void run();

 private:
  bool server_speaks_first() const;
  void from_client(const Message& message);
  void from_server(Message message);
  void begin(std::string text);
  // Whether the second connection has seen to the statement that has just begun.
  bool hands_over();
  void end(char status);
  // Whether the script is to go on past this error, as a client would after a fault.
  bool excuses(const Message& error);
  bool reconnect();

  Wire client_;
  Promises* promises_;
  std::optional<OfScript> script_;
  std::optional<Wire> server_;
  Message hello_;  // the client's first message

  std::optional<Statement> statement_;  // the running one
  std::optional<std::string> setting_;  // synchronous_commit, as it began
  std::string place_;
  bool awaiting_ = true;  // the client has had its say, until the server is ready again
  bool copying_ = false;  // but may send the data of a COPY
  bool simple_ = true;    // the statement came as one message
  char status_ = 'I';     // of the transaction: none, 'T' for open, or 'E' for aborted
  bool excused_ = false;  // the running statement's error was kept from the client
  bool has_turn_ = false;
  bool fault_seen_ = false;
};

}  // namespace walcrash::postgres
