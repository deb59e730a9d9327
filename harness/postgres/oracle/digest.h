// What a cluster holds, object by object, as digest.sql prints it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace walcrash::postgres {

struct DigestLine {
  // It decides what the line is compared with.
  enum class Kind : std::uint8_t {
    kExact,     // a table or a large object
    kSchema,    // rows of a database's catalog
    kShared,    // roles, databases, prepared transactions
    kLocal,     // slots and ALTER SYSTEM, which no standby gets
    kUnlogged,  // empty after a recovery
    kUnloggedSequence,
    kSequence,  // may be ahead
    kOrigin,    // of replication; it moves outside transactions, and nothing flushes that
    kLocked,    // a table or a sequence that could not be read, and so is not compared
    kUnjudged,  // an index that could not be compared with its table
    kKey,       // the object is a hash of a large table's files, and the value is that table
  };

  Kind kind = Kind::kExact;
  std::string value;  // as in "3 rows, hash 5d1f"
};

// By object, as in "database postgres: table public.t".
using Digest = std::map<std::string, DigestLine>;
using Kinds = std::initializer_list<DigestLine::Kind>;

// What the servers of one check wrote.
struct Log {
  Digest found;     // after the recovery
  Digest finished;  // once the prepared transactions are committed, if there were any
  Digest again;     // after a second crash and recovery
  std::vector<std::string> messages;
};

Log parse_log(std::string_view text);

// The digest lines of stages `found` and `finished`, in order, but for those that depend on which
// states came before: equal for equal clusters.
std::string canonical_text(const Log& log);

// One sentence for each object of these kinds that differs. `source` is what `expected` is, as in
// "the live server".
std::vector<std::string> differences(const Digest& actual, const Digest& expected, Kinds kinds,
                                     std::string_view source);

// Which values a crash may leave of a sequence, given the reference's.
enum class Leeway : std::uint8_t {
  kAhead,   // the reference is the live one: what was logged in advance may be skipped
  kBehind,  // the reference is itself recovered, and so may be that far ahead
};

// One sentence for each sequence of both that is outside the leeway.
std::vector<std::string> stray_sequences(const Digest& actual, const Digest& reference,
                                         Leeway leeway, std::string_view source);

// The first few sentences, a line each, and then `conclusion`.
std::string listing(const std::vector<std::string>& sentences, std::string_view conclusion);

}  // namespace walcrash::postgres
