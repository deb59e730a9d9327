// Proves or refutes a trace: the entrance to the search.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/model/model.h"
#include "walcrash/result/result.h"
#include "walcrash/search/checker.h"
#include "walcrash/sim/state/states.h"

namespace walcrash::explore {

struct Progress {
  std::string_view model;
  std::string_view phase;  // as in "searching" or "trying repairs"
  result::Rung rung = result::Rung::kNone;
  double share_done = 0;               // of that rung, from 0 to 1; an estimate for `all`
  std::optional<double> seconds_left;  // for that rung, once it can be told
  std::uint64_t checker_runs = 0;
};

struct Options {
  // The rung to climb to. Below `all`, the best verdict is covered.
  result::Rung cover = result::Rung::kAll;
  // Unset: prove for tears at 4096 bytes, then try 512 with up to two losses.
  std::optional<std::uint32_t> sector;
  std::optional<unsigned> bound;  // the most losses past `edges`; 0 stops after `plug`
  // Tries only the states with nothing lost, for a rung of `plug` that another search completes.
  bool intact_only = false;
  bool prune = true;
  bool keep_going = false;
  bool repair = true;    // look for repairs
  unsigned crashes = 1;  // 2: crash the checker's recovery too
  unsigned jobs = 1;
  Deadline deadline;
  // How many more searches have the same deadline. A proof that is far too large for the time takes
  // no more than its share of it.
  unsigned searches_after = 0;
  // Known findings, by fingerprint, with the reason. The search goes on past them.
  std::map<std::string, std::string> accepted;
  // The same by any test: returns the reason, if the finding is a known one.
  std::function<std::optional<std::string>(const result::Finding&)> accepts;
  // Syncs of the trace to treat as never made.
  std::vector<trace::EventId> dropped_syncs;
  // Skips the crash points before this event, which were proved on a trace that begins the same.
  std::size_t from_event = 0;
  // Whether to test the checker itself. If not, the original's proof must have done so.
  bool validate = true;
  // Explores only this share of the classes. The verdict is then never proved; see Result::share.
  std::optional<result::Shard> shard;
  // Called often, from one thread at a time.
  std::function<void(const Progress&)> progress;
  // Gets a sentence that should not wait for the result: that a proof will not fit in the time.
  std::function<void(std::string_view)> announce;
};

// Holds one trace's checkers and remembered answers, so that a second model, or the trace with a
// sync dropped, runs a checker only on states that it has not seen.
class Prover {
 public:
  // For a run that repeats a workload with a fault added, `original` is the prover of the run
  // without it, with the same checks. It gives observers their truth, and must outlive this one.
  Prover(sim::TracePtr trace, search::Checks checks, Prover* original = nullptr);
  Prover(const Prover&) = delete;
  Prover& operator=(const Prover&) = delete;
  ~Prover();

  // Throws Error if a check rejects the starting directory, is not repeatable, depends on
  // something that it did not read, or could not have failed. Leaves Result::name and
  // Finding::replay empty.
  result::Result prove(const model::Model& model, const Options& options);

  // For `confirm`: runs a check on states that come from elsewhere, and judges each as if it were
  // that of a finding. It answers unless the state passes. The prover must outlive it.
  struct Failure {
    bool is_alike = false;  // it has the finding's complaint
    std::string output;
  };
  using Comparison = std::function<std::optional<Failure>(sim::View&)>;
  Comparison comparison(const sim::StateClass& finding, const std::string& check);

  class Session;

 private:
  std::unique_ptr<Session> session_;
};

}  // namespace walcrash::explore
