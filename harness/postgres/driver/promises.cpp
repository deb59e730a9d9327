#include "walcrash/postgres/driver/promises.h"

#include <thread>
#include <utility>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/driver/wire.h"
#include "walcrash/scenario/shell.h"

namespace walcrash::postgres {
namespace {

constexpr std::chrono::milliseconds kPollInterval{10};
constexpr std::chrono::seconds kPatience{120};

// These flush all WAL before them. Whether another commit must do so depends on what it wrote.
bool is_two_phase(const Statement& statement) {
  return !statement.failed && !statement.tags.empty() &&
         (statement.tags.back() == "PREPARE TRANSACTION" ||
          statement.tags.back().ends_with(" PREPARED"));
}

}  // namespace

void Promises::read(std::string_view sql) {
  if (has_word(sql, "dblink") || has_word(sql, "postgres_fdw") ||
      (has_word(sql, "trigger") && has_word(sql, "login"))) {
    commits_elsewhere_ = true;
  }
  if (!has_word(sql, "synchronous_commit")) return;
  sets_commit_ = true;
  if (has_word(sql, "function") || has_word(sql, "procedure")) sets_commit_in_a_body_ = true;
}

void Promises::begin(std::string_view sql) {
  const std::scoped_lock lock(mutex_);
  if (!is_checkpoint(sql) && ++running_ > 1) several_commits_ = true;
  const std::optional<DriverOptions::Test>& test = options_.test;
  if (test && ++statements_ % test->checkpoint_period == test->seed % test->checkpoint_period) {
    ask_primary("CHECKPOINT");
  }
}

void Promises::abandon(std::string_view sql) {
  const std::scoped_lock lock(mutex_);
  if (!is_checkpoint(sql)) --running_;
  several_commits_ = true;
}

void Promises::end(const Statement& statement, const std::optional<std::string>& setting,
                   std::string_view place) {
  const std::scoped_lock lock(mutex_);
  if (!is_checkpoint(statement.text)) --running_;
  if (options_.standby && statement.tags == std::vector<std::string>{"CHECKPOINT"}) {
    await_replay();
    ask(options_.sockets + "/standby", "CHECKPOINT");
  }
  const bool on_the_way = commits_on_the_way(statement);
  const bool may_not_wait =
      (setting && !waits_for_flush(*setting)) || has_word(statement.text, "synchronous_commit");
  several_commits_ |= on_the_way || commits_elsewhere_;
  // In old versions, the last commit of CONCURRENTLY has no transaction id, and flushes nothing.
  lazy_commit_ |= (may_not_wait && (on_the_way || !statement.in_transaction)) ||
                  sets_commit_in_a_body_ ||
                  (on_the_way && has_word(statement.text, "concurrently"));
  if (options_.test && statement.failed) ++failures_;
  if (statement.in_transaction || (running_ > 0 && is_checkpoint(statement.text))) return;
  if (options_.test && has_changed_nothing(statement)) return;

  if (std::exchange(lazy_commit_, false) && waits_for_flush(options_.given_commit)) {
    unflushed_ = ask_primary("SELECT pg_current_wal_insert_lsn()");
  } else if (running_ == 0 && is_two_phase(statement)) {
    unflushed_.reset();
  }
  if (unflushed_ && is_flushed(*unflushed_)) unflushed_.reset();
  print({.text = fmt::format("{}: {}", place, quoted_statement(statement.text)),
         .flushed = !unflushed_,
         .several_commits = std::exchange(several_commits_, false),
         .beside_others = running_ > 0});
}

void Promises::announce_start() {
  const std::scoped_lock lock(mutex_);
  print({.text = std::string(kServerIsUp)});
}

// One more commit flushes all before it.
void Promises::catch_up() {
  const std::scoped_lock lock(mutex_);
  ask_primary("SELECT pg_logical_emit_message(true, 'walcrash', '')");
  await_replay();
}

void Promises::end_gated_run(bool checkpoint) {
  const std::scoped_lock lock(mutex_);
  if (checkpoint) ask_primary("CHECKPOINT");
  // After a fault, a statement may have committed without a promise.
  if (const auto reading = options_.faults ? std::nullopt : next_reading()) {
    read_live(*reading, "the last statement");
  }
}

std::optional<std::string> Promises::ask_primary(std::string_view sql) const {
  std::optional<std::string> answer = ask(options_.sockets + "/primary", sql);
  if (!answer && !options_.faults) {
    fail("the server does not answer `{}`; the database and the role postgres must stay", sql);
  }
  return answer;
}

// By the server under test.
bool Promises::waits_for_flush(std::string_view setting) const {
  const auto is = [&](auto... words) { return (has_word(setting, words) || ...); };
  return options_.standby ? is("on", "true", "yes", "1", "remote_apply")
                          : !is("off", "false", "no", "0");
}

// Slots and ALTER SYSTEM have files of their own, and no WAL.
bool Promises::has_changed_nothing(const Statement& statement) {
  const std::optional<std::string> end = ask_primary("SELECT pg_current_wal_insert_lsn()");
  return std::exchange(wal_end_, end) == end && end && !has_word(statement.text, "slot") &&
         !has_word(statement.text, "system");
}

void Promises::announce_end() {
  const std::scoped_lock lock(mutex_);
  if (options_.test) print_mark(note_of(fmt::format("{}{}", kFailedStatements, failures_)));
}

// To follow a SELECT.
std::string_view Promises::flush_position() const {
  return options_.standby ? "flush_lsn FROM pg_stat_replication LIMIT 1"
                          : "pg_current_wal_flush_lsn()";
}

bool Promises::is_flushed(const std::string& position) const {
  return ask_primary(fmt::format("SELECT '{}' <= {}", position, flush_position())) == "t";
}

// The driver ends if the standby does.
void Promises::await_replay() const {
  const std::string replayed =
      fmt::format("SELECT pg_last_wal_replay_lsn() >= '{}'",
                  ask_primary("SELECT pg_current_wal_flush_lsn()").value_or("0/0"));
  // A flush may end inside a record, which is not replayed until the rest comes.
  const Deadline patience = Deadline::after(kPatience.count());
  while (ask(options_.sockets + "/standby", replayed) != "t" && !patience.passed()) {
    std::this_thread::sleep_for(kPollInterval);
  }
}

// Reading the server changes it, so the crash between these two marks is the one to compare.
void Promises::print(const Promise& promise) {
  const auto reading = options_.live && !options_.gate ? next_reading() : std::nullopt;
  print_mark(mark_of(promise));
  if (reading) read_live(*reading, promise.text);
}

// None while another session is changing what there is to read, or has locked a catalog. A
// transaction that logs a sequence takes an id, so only one that has not committed leaves such a
// record unflushed.
std::optional<LiveReading> Promises::next_reading() {
  if (running_ > 0) return std::nullopt;
  constexpr std::string_view kQuery = R"(SELECT txid_snapshot_xmin(s)::text || ' ' || CASE
      WHEN EXISTS (SELECT FROM pg_locks
        WHERE mode = 'AccessExclusiveLock' AND relation < 16384 AND pid IS NOT NULL) THEN 'locked'
      WHEN pg_current_wal_insert_lsn() <= (SELECT {}) THEN 'flushed'
      WHEN EXISTS (SELECT FROM pg_locks WHERE locktype = 'transactionid' AND pid IS NOT NULL)
        OR EXISTS (SELECT FROM generate_series({}, txid_snapshot_xmax(s) - 1) id
                   WHERE txid_status(id) = 'aborted') THEN 'open'
      ELSE 'committed' END FROM txid_current_snapshot() s)";
  const std::optional<std::string> answer =
      ask_primary(fmt::format(kQuery, flush_position(), oldest_unflushed_.value_or("NULL::int8")));
  if (!answer) return std::nullopt;  // an injected fault has stopped the server
  const auto words = split(*answer, ' ');
  if (words.at(1) == "flushed" || !oldest_unflushed_) oldest_unflushed_ = words[0];
  if (words[1] == "locked") {
    print_mark(note_of(kCatalogLocked));
    return std::nullopt;
  }
  const std::string folder = options_.live.value().substr(options_.home.size() + 1);
  return LiveReading{fmt::format("{}/{}", folder, ++readings_), words[1] != "open"};
}

void Promises::read_live(const LiveReading& reading, std::string_view after) const {
  print_mark(mark_of(reading));
  try {
    scenario::Shell(fmt::format("reading the live server after {}", after),
                    "exec sh ./live.sh " + reading.file, options_.home, {})
        .finish({});
  } catch (const Error&) {
    if (!options_.faults) throw;
  }
}

}  // namespace walcrash::postgres
