// Says whether a recovered cluster is what was promised. Nothing here knows any one bug.
//
// Reading a live server changes it: a SELECT sets hint bits, and may log the very page image that a
// bug left out. So the SQL is recorded twice, and each recording has its own truth:
//
//   undisturbed  A crash state must recover to what the state with nothing lost does, at the last
//                promise or at the next. This finds missing syncs and orders.
//   live         A crash right after a promise must recover to what the live server then showed.
//                This finds bugs in redo, and WAL that was never written.
//
// Where a promise is not flushed, or a statement commits several times, the states in between count
// too: those that the recording passes through, and those in which a write of WAL is cut short.
// So they do where statements of several sessions overlap, back to the WAL that was synced.
//
// A run with a gate is judged as undisturbed, and from its last promise on also as live.
#pragma once

#include <memory>
#include <string>

#include "walcrash/postgres/oracle/checker.h"
#include "walcrash/search/checker.h"

namespace walcrash::postgres {

struct OracleOptions {
  Recording recording = Recording::kUndisturbed;
  std::string home;        // where the live digests are
  bool standby = false;    // the live server is another one
  bool lock_file = false;  // judge the crashes before postmaster.pid is first synced
};

// `commands` runs check.sh. The result serves one trace.
search::Checks with_oracle(search::Checks commands, const std::shared_ptr<Digests>& digests,
                           const OracleOptions& options);

}  // namespace walcrash::postgres
