#include "walcrash/postgres/driver/session.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <thread>

#include <fmt/format.h>

#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

using namespace std::string_literals;

// The postmaster needs a moment to notice that a backend has crashed.
constexpr std::chrono::milliseconds kReconnectPause{200};

// How the SQLSTATEs start that a failed system call leads to.
constexpr std::array<std::string_view, 6> kFaultStates{"08", "53", "57P", "58", "XX", "42501"};

bool is_one_of(char type, std::string_view types) {
  return types.find(type) != std::string_view::npos;
}

// The SQL of a Query or a Parse.
std::string text_of(const Message& message) {
  if (!is_one_of(message.type, "QP")) return "(a prepared statement or a function call)";
  return std::string(split(message.body, '\0').at(message.type == 'P' ? 1 : 0));
}

}  // namespace

void Session::run() {
  const std::optional<Message> hello = client_.read_first();
  server_ = Wire::connect(promises_->options().sockets + "/primary");
  if (!hello || !server_) return;
  hello_ = *hello;
  promises_->read(hello_.body);
  server_->write(hello_);
  while (true) {
    if (!server_speaks_first()) {
      const std::optional<Message> message = client_.read();
      if (!message || message->type == 'X') break;
      from_client(*message);
    } else if (std::optional<Message> message = server_->read()) {
      from_server(std::move(*message));
    } else if (!reconnect()) {
      break;
    }
  }
  server_->write({'X', {}});
  if (statement_) promises_->abandon(statement_->text);
}

// A server that cannot get rid of its notices takes no more of a COPY.
bool Session::server_speaks_first() const {
  if (awaiting_ && !copying_) return true;
  std::array<pollfd, 2> both{{{server_->fd(), POLLIN, 0}, {client_.fd(), POLLIN, 0}}};
  ::poll(both.data(), both.size(), -1);
  pollfd server{server_->fd(), POLLIN | POLLOUT, 0};
  ::poll(&server, 1, -1);
  return server.revents != POLLOUT;
}

void Session::from_client(const Message& message) {
  if (!statement_ && is_one_of(message.type, "QPBF")) {
    simple_ = message.type == 'Q';
    begin(text_of(message));
    if (hands_over()) return;
  }
  if (is_one_of(message.type, "QSF")) awaiting_ = true;
  if (copying_ && is_one_of(message.type, "cf")) {
    copying_ = false;
    awaiting_ = simple_;  // otherwise a Sync is still to come
  }
  server_->write(message);
}

void Session::begin(std::string text) {
  place_ = "another session";
  if (script_) {
    client_.write({'N', "SNOTICE\0M"s + std::string(Psql::kQuestion) + "\0\0"s});
    place_ = script_->psql->take_place();
    script_->turns->take(script_->number);
    has_turn_ = true;
  }
  promises_->read(text);
  promises_->begin(text);
  // SHOW takes no snapshot and reads no page, so the script cannot tell.
  setting_ = promises_->script_sets_commit() && status_ != 'E'
                 ? server_->exchange(query("SHOW synchronous_commit"))
                 : std::nullopt;
  statement_ = {.text = std::move(text)};
}

bool Session::hands_over() {
  using Checkpoint = SecondConnection::Checkpoint;
  if (!script_ || !simple_ || status_ == 'E' || !is_checkpoint(statement_->text)) return false;
  const Checkpoint checkpoint = script_->second->run_for_script();
  if (checkpoint == Checkpoint::kDeclined) return false;
  from_server({'C', "CHECKPOINT\0"s});
  if (checkpoint == Checkpoint::kOvertaken) statement_.reset();  // it promises nothing yet
  end(status_);
  return true;
}

void Session::from_server(Message message) {
  if (is_one_of(message.type, "GW")) copying_ = true;
  if (message.type == 'C' && statement_) statement_->tags.emplace_back(message.body.c_str());
  if (message.type == 'E' && statement_) statement_->failed = true;
  if (message.type == 'E' && excuses(message)) {
    message.type = 'N';
    excused_ = statement_.has_value();
  }
  if (message.type == 'Z') return end(message.body.at(0));
  client_.write(message);
}

void Session::end(char status) {
  status_ = status;
  if (std::exchange(excused_, false)) client_.write({'C', "\0"s});
  if (statement_) {
    // COMMIT AND CHAIN has begun the next one, which holds nothing yet.
    const bool chained =
        status == 'T' && !statement_->tags.empty() && statement_->tags.back() == "COMMIT";
    statement_->in_transaction = status != 'I' && !chained;
    promises_->end(*statement_, setting_, place_);
  }
  if (std::exchange(has_turn_, false)) script_->turns->end_statement(script_->number);
  statement_.reset();
  awaiting_ = copying_ = false;
  client_.write({'Z', {status}});
}

// Once a statement has failed, later ones may fail for want of what it was to make.
bool Session::excuses(const Message& error) {
  if (!promises_->options().faults) return false;
  const std::string_view state = error_field(error, 'C');
  fault_seen_ |=
      std::ranges::any_of(kFaultStates, [&](auto start) { return state.starts_with(start); });
  return fault_seen_ && (statement_ || !awaiting_);
}

bool Session::reconnect() {
  const bool was_connected = statement_ || !awaiting_;
  if (!promises_->options().faults || !was_connected) return false;
  fault_seen_ = true;
  std::optional<Wire> server;
  do {
    std::this_thread::sleep_for(kReconnectPause);
    server = Wire::connect(promises_->options().sockets + "/primary");
    if (!server) return false;
  } while (!server->exchange(hello_));
  server_ = std::move(server);
  if (statement_) {
    promises_->abandon(statement_->text);
    statement_.reset();
    excused_ = true;
    end('I');
  }
  status_ = 'I';
  return true;
}

}  // namespace walcrash::postgres
