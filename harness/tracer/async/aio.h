// Linux AIO. The kernel makes the context, and hands out the completions that we put into its ring.
#pragma once

#include <map>
#include <set>
#include <string>

#include "walcrash/tracer/async/backlog.h"
#include "walcrash/tracer/async/detour.h"
#include "walcrash/tracer/descriptors.h"

namespace walcrash::tracer {

class Aio {
 public:
  // `refusals` gets a phrase for each thing that is refused.
  Aio(RequestLedger& ledger, Descriptors& descriptors, std::set<std::string>& refusals)
      : ledger_(&ledger), descriptors_(&descriptors), refusals_(&refusals) {}

  // For io_submit, io_getevents, io_pgetevents and io_destroy.
  Detour enter(const Tracee& tracee, const Invocation& call);
  void pump();
  // The thread has ended, or runs another program.
  void forget(const Tracee& tracee);

 private:
  struct Context {
    Backlog backlog;
    std::uint32_t posted = 0;
    Tracee user;  // a thread that has the ring in its memory
  };
  using Key = std::pair<pid_t, std::uint64_t>;
  class Ring;

  Detour submit(const Tracee& tracee, const Invocation& call, Key key, Context& context);
  void pump(Key key, Context& context, pid_t awake = 0);

  RequestLedger* ledger_;
  Descriptors* descriptors_;
  std::set<std::string>* refusals_;
  std::map<Key, Context> contexts_;
  // By thread: how many requests its io_submit has made, and the error that ends it.
  std::map<pid_t, std::pair<std::uint64_t, std::int64_t>> submitting_;
};

}  // namespace walcrash::tracer
