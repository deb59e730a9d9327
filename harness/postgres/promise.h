// The marks of a PostgreSQL workload: what the driver prints, and the oracle reads.
//
//   a.sql:3: INSERT INTO t VALUES (1);          a statement has ended outside a transaction
//   [not flushed] a.sql:5: DELETE FROM t;       so has this, but it need not be durable yet
//   [several commits] a.sql:6: CALL p();        more than one commit came since the last promise
//   [beside others] a.sql:7: COMMIT;            another session's statement is still running
//   [server] the standby is promoted            a promise that no statement made
//   [live] live-x/7                             the live server's digest will go in that file
//   [note] a checkpoint has ended               no promise
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace walcrash::postgres {

constexpr std::string_view kServerIsUp = "[server] the server is up";
constexpr std::string_view kPromoted = "[server] the standby is promoted";
constexpr std::string_view kShutDown = "[server] the server has shut down";
// How the note starts that ends a regression test. Their number follows.
constexpr std::string_view kFailedStatements = "failed statements: ";
// The note in place of a reading of the live server.
constexpr std::string_view kCatalogLocked = "another session has locked a catalog";

struct Promise {
  std::string text;
  bool flushed = true;
  bool several_commits = false;
  bool beside_others = false;
};

std::string mark_of(const Promise& promise);
std::optional<Promise> promise_in(std::string_view mark);

// A mark that is no promise.
std::string note_of(std::string_view text);

// In the workload.
void print_mark(const std::string& mark);

// What follows each promise in the recording that reads the live server.
struct LiveReading {
  std::string file;
  bool holds_sequences = false;  // if not, a crash may take back their values
};

std::string mark_of(const LiveReading& reading);
std::optional<LiveReading> reading_in(std::string_view mark);

// One request of a client, and how the server answered it.
struct Statement {
  std::string text;
  std::vector<std::string> tags;  // of its commands, as in "INSERT 0 1"
  bool failed = false;
  bool in_transaction = false;  // afterwards
};

// On one line, and cut short if it is long.
std::string quoted_statement(std::string_view statement);

// Whether `sql` has this lower-case word, in any case, even in a string or a comment.
bool has_word(std::string_view sql, std::string_view word);

// It changes no contents, so it needs no order with other statements.
bool is_checkpoint(std::string_view sql);

// Whether it may have committed at any moment but that of a promise at its end.
bool commits_on_the_way(const Statement& statement);

}  // namespace walcrash::postgres
