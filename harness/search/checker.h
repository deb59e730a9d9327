// What the search needs from a checker, be it a command or code in this process.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/base/stop.h"
#include "walcrash/sim/view.h"
#include "walcrash/trace/trace.h"

namespace walcrash::search {

struct Answer {
  bool ok = true;
  bool hung = false;        // it is not ok because it did not finish in its own time limit
  std::string failure;      // if not ok, as in "exited with status 1"
  std::string output;       // for users; may be cut short
  std::string observation;  // of an observer: its standard output, or a digest where that is long
};

// Thrown by a checker that the search's deadline stopped. The verdict is then bounded.
class OutOfTime : public std::exception {
 public:
  const char* what() const noexcept override { return "out of time"; }
};

// One worker's means to run any of the checks. One thread at a time uses it, though not always the
// same thread, and it may be shown states of any trace.
class Checker {
 public:
  Checker() = default;
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  virtual ~Checker() = default;

  // Runs check number `check`. All that the answer depends on must be read through `state`.
  // Throws Error if the checker is broken.
  virtual Answer run(std::size_t check, sim::View& state, Deadline deadline) = 0;

  // The same, but it may take all of the state for read, if that is quicker than to find out.
  virtual Answer run_roughly(std::size_t check, sim::View& state, Deadline deadline) {
    return run(check, state, deadline);
  }

  // For a second crash: runs the check again, and returns what it did to the state, as a trace that
  // starts from that state. The trace's own marks and exit are ignored. It need not note its reads.
  virtual trace::Trace record(std::size_t check, sim::View& state, Deadline deadline) = 0;
};

// One crash state's ending, for an oracle to judge. An observation is given as its hash_bytes, and
// is none where the checker failed.
struct Trial {
  using Observation = std::optional<std::uint64_t>;

  const trace::Trace* trace = nullptr;
  std::size_t events = 0;  // before the crash
  std::uint64_t tear = 0;  // the unit in which writes tear in this search
  Observation observation;
  // That of the state with nothing lost after so many events. With a cut, the last of them is a
  // write, of which the bytes from that offset on are lost. It may run the checker.
  std::function<Observation(std::size_t events, std::optional<std::uint64_t> cut)> intact;
};

// Returns what is wrong, to follow the checker's output; its last line names the kind of failure.
// Several threads call it at once.
using Oracle = std::function<std::optional<std::string>(const Trial&)>;

struct Checks {
  std::vector<std::string> names;    // one per check; each is explored on its own
  bool observe = false;              // compare observations with those at the promises
  bool allow_rollback = false;       // an observation of any earlier promise will do
  bool spot_check = true;            // look for reads that escape, and answers that vary
  bool must_be_able_to_fail = true;  // refuse a check that the trace gives nothing to judge
  bool rough_is_quicker = false;     // see Checker::run_roughly
  std::function<std::unique_ptr<Checker>()> make_checker;
  Oracle oracle;  // if set, it alone judges
};

}  // namespace walcrash::search
