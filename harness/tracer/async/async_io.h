// Follows io_uring and Linux AIO by making each request on a file as an ordinary call of the thread
// that submits it. Whoever uses the tracer sees that call, with an AsyncRequest.
#pragma once

#include <set>
#include <string>

#include "walcrash/tracer/async/aio.h"
#include "walcrash/tracer/async/uring.h"

namespace walcrash::tracer {

class AsyncIo {
 public:
  AsyncIo(bool keeps_back, std::set<std::string>& refusals)
      : ledger_{keeps_back},
        aio_(ledger_, descriptors_, refusals),
        uring_(ledger_, descriptors_, refusals) {}

  Detour enter(const Tracee& tracee, const Invocation& call) {
    return call.call->name.starts_with("io_uring") ? uring_.enter(tracee, call)
                                                   : aio_.enter(tracee, call);
  }

  // To be called after each stop and tick.
  void pump() {
    aio_.pump();
    uring_.pump();
  }

  std::vector<std::uint32_t> take_completed() { return std::exchange(ledger_.completed, {}); }

  // The thread has ended, or runs another program.
  void forget(const Tracee& tracee) {
    aio_.forget(tracee);
    descriptors_.forget(tracee.tid);
  }

 private:
  RequestLedger ledger_;
  Descriptors descriptors_;
  Aio aio_;
  Uring uring_;
};

}  // namespace walcrash::tracer
