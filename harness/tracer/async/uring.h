// io_uring. The ring is the kernel's, and so are the requests on sockets, pipes and timers. One on
// a file is made as an ordinary call, and the kernel is given a silent no-op in its place.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "walcrash/tracer/async/detour.h"
#include "walcrash/tracer/async/mapped_ring.h"
#include "walcrash/tracer/descriptors.h"

namespace walcrash::tracer {

class Uring {
 public:
  // `refusals` gets a phrase for each thing that is refused.
  Uring(RequestLedger& ledger, Descriptors& descriptors, std::set<std::string>& refusals)
      : ledger_(&ledger), descriptors_(&descriptors), refusals_(&refusals) {}

  // For io_uring_setup, io_uring_register and io_uring_enter.
  Detour enter(const Tracee& tracee, const Invocation& call);
  void pump();

 private:
  // The requests that are linked together, while they are being made.
  struct Chain {
    std::uint32_t end = 0;  // its position past the last
    std::set<std::uint32_t> before;
    bool drains = false;
    bool is_broken = false;
    bool is_silent = false;    // after a failure of a request that skips its completion
    std::int64_t refusal = 0;  // the result of its next request
  };

  struct Ring {
    uring::Params params;
    Backlog backlog;
    // Only while there is work, since it keeps the ring and its registered files open. A call that
    // is under way holds a copy.
    std::shared_ptr<MappedRing> mapped;
    // For each registered file that is no socket or pipe, a descriptor that the program got for us.
    std::map<std::uint32_t, int> shadows;
    std::deque<std::pair<std::uint32_t, int>> to_shadow;  // slots, with the program's descriptor
    std::deque<int> to_close;
    bool is_registering = false;  // the thread is in a call for which these two were filled

    std::uint32_t examined = 0;  // the position up to which submissions were looked at
    std::map<std::uint32_t, uring::Sqe> replaced;
    std::optional<Chain> chain;
    std::set<std::uint32_t> drained;  // the last request that drains, and those before it
    bool has_skipped = false;
  };

  Detour refuse(const std::string& what, int error);
  Detour set_up(const Tracee& tracee, const Invocation& call);

  // In uring_files.cpp.
  Detour register_with(const Tracee& tracee, const Invocation& call, Ring& ring);
  void plan_shadows(const Tracee& tracee, const Invocation& call, Ring& ring);
  // Whether requests on it are ours to make.
  bool is_file(const Tracee& tracee, int fd, bool for_writing) const;
  std::int64_t install(const Tracee& tracee, Ring& ring, std::uint32_t slot, int fd) const;
  static std::optional<Detour> tend_shadows(const Invocation& call, Ring& ring);

  Detour submit_and_wait(const Tracee& tracee, const Invocation& call, Ring& ring);
  void examine_chain(const Tracee& tracee, const Invocation& call, Ring& ring, std::uint32_t end);
  std::optional<int> file_of(const Tracee& tracee, const Ring& ring, const uring::Sqe& sqe) const;
  std::optional<Detour> make_request(const Tracee& tracee, const Invocation& call, Ring& ring);
  static void finish_request(Ring& ring, Completion completion, bool breaks);

  RequestLedger* ledger_;
  Descriptors* descriptors_;
  std::set<std::string>* refusals_;
  std::unique_ptr<MappedRing> messenger_;
  std::map<FileId, Ring> rings_;
};

}  // namespace walcrash::tracer
