// What observers print in the states that have lost nothing. Each is asked for when first needed.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

#include "walcrash/search/answers.h"
#include "walcrash/search/judge/writers.h"
#include "walcrash/search/worker_states.h"

namespace walcrash::search {

// Safe from any thread. Of a question, it takes the worker, the check and the deadline.
class Expectations {
 public:
  // One of its states.
  struct Known {
    Expectations* of = nullptr;
    std::size_t events = 0;
  };

  Expectations(Answers& answers, const sim::CatalogPtr& catalog);

  // Not while any worker is at work.
  void reserve_workers(unsigned workers) {
    states_.reserve_workers(workers);
    torn_states_.clear();
  }

  const sim::Catalog& catalog() const { return *states_.effects().catalog; }

  // A stretch is the time in which so many promises have been made. These are its ends, as numbers
  // of events: just after the last promise, or the start; and just before the next, or the trace's
  // end. An observer sees the same marks at both as after a crash between them.
  std::array<std::size_t, 2> ends_of(std::size_t stretch) const;

  // The observer's ending once so many events have happened.
  Ending intact(const Question& question, std::size_t events);
  // The same with its answer, for which it may run again.
  Ending intact_in_full(const Question& question, std::size_t events);
  // Whether the end of the stretch gives this ending, once the changes that some writers have yet
  // to promise are left out.
  bool shows_some_writers(const Question& question, std::size_t stretch, const Ending& ending);
  // As `intact`, but the last event is a write, and its sectors from the offset `cut` on are lost.
  Ending cut_short(const Question& question, std::size_t events, std::uint64_t cut);
  // Whether `intact` has given this observation for at most so many events.
  bool was_seen_by(std::size_t check, const Ending& ending, std::size_t events);

 private:
  Question pose(Question question, std::size_t events);

  Answers* answers_;
  WorkerStates states_;
  Writers writers_;
  std::mutex mutex_;
  std::map<std::uint32_t, WorkerStates> torn_states_;              // by the size of a sector
  std::map<std::pair<std::size_t, std::size_t>, Ending> endings_;  // by check and events
  std::map<std::pair<std::size_t, std::uint64_t>, std::size_t>
      earliest_;  // by check and observation
};

}  // namespace walcrash::search
