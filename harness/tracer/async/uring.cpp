#include "walcrash/tracer/async/uring.h"

#include <fcntl.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

#include <fmt/format.h>

#include "walcrash/base/id.h"
#include "walcrash/tracer/async/uring_requests.h"

namespace walcrash::tracer {
namespace {

using uring::Opcode;
using uring::Params;
using uring::Sqe;

bool opens_into_slot(const Sqe& sqe) {
  return (sqe.opcode == Opcode::kOpenat || sqe.opcode == Opcode::kOpenat2) && sqe.file_index != 0;
}

// One that could reach a file, or change the registered ones, in a way that we cannot follow.
bool is_opaque(const Sqe& sqe) {
  return sqe.opcode > Opcode::kLastKnown || sqe.opcode == Opcode::kFilesUpdate ||
         (sqe.opcode == Opcode::kMsgRing && sqe.address != 0) ||
         (opens_into_slot(sqe) && sqe.file_index == uring::kAnySlot);
}

// It needs no call.
bool is_filler(const Sqe& sqe) {
  return sqe.opcode == Opcode::kNop || sqe.opcode == Opcode::kLinkTimeout;
}

}  // namespace

Detour Uring::enter(const Tracee& tracee, const Invocation& call) {
  if (call.call->name == "io_uring_setup") return set_up(tracee, call);
  Descriptor descriptor = descriptors_->get(tracee, static_cast<int>(call.values[0]));
  const auto found = descriptor.file ? rings_.find(descriptor.file.id()) : rings_.end();
  constexpr std::uint64_t kRegisteredRing = 1U << 4U;
  const bool enters = call.call->name == "io_uring_enter";
  if (found == rings_.end() || (enters && (call.values[3] & kRegisteredRing) != 0)) {
    return refuse(fmt::format("{} of a ring that the program did not make", call.call->name),
                  EBADF);
  }
  Ring& ring = found->second;
  if (!enters) return register_with(tracee, call, ring);
  if (!ring.mapped) {
    ring.mapped =
        std::make_shared<MappedRing>(std::move(descriptor.file.fd), ring.params, messenger_.get());
  }
  return submit_and_wait(tracee, call, ring);
}

void Uring::pump() {
  for (auto& [id, ring] : rings_) {
    if (!ring.mapped) continue;
    ring.backlog.pump(*ring.mapped);
    if (ring.backlog.is_idle() && ring.mapped.use_count() == 1) ring.mapped.reset();
  }
}

Detour Uring::refuse(const std::string& what, int error) {
  refusals_->insert(fmt::format("{} got {}", what, ::strerrorname_np(error)));
  return Detour::answering(-error);
}

Detour Uring::set_up(const Tracee& tracee, const Invocation& call) {
  const std::uint64_t address = call.values[1];
  const std::optional<Params> asked = tracee.read_value<Params>(address);
  if (!messenger_) messenger_ = MappedRing::messenger();
  if (!messenger_ && errno != EOPNOTSUPP) return Detour::answering(-errno);  // as the kernel would
  if (!asked) return Detour::answering(-EFAULT);
  if (!messenger_ || !descriptors_->can_share(tracee)) {
    return refuse("io_uring_setup, which is followed only from Linux 5.18 and with pidfd_getfd,",
                  ENOSYS);
  }
  if ((asked->flags & Params::kPolling) != 0)
    return refuse("io_uring_setup of a polling ring", EINVAL);
  if ((asked->flags & (Params::kOwnMemory | ~Params::kKnown)) != 0) {
    return refuse(fmt::format("io_uring_setup with the flags {:#x}",
                              asked->flags & (Params::kOwnMemory | ~Params::kKnown)),
                  EINVAL);
  }
  // These two only say which thread may do the ring's work, and we do some of it.
  std::uint32_t flags = asked->flags & ~(Params::kSingleIssuer | Params::kDeferTaskrun);
  if ((asked->flags & Params::kDeferTaskrun) != 0) flags |= Params::kCoopTaskrun;
  const auto set_flags = [tracee, address](std::uint32_t value) {
    tracee.write(address + offsetof(Params, flags),
                 {reinterpret_cast<const char*>(&value), sizeof value});
  };
  set_flags(flags);
  return Detour::watching(call, [=, this](std::int64_t fd) {
    set_flags(asked->flags);
    const Descriptor made = descriptors_->get(tracee, static_cast<int>(fd));
    const std::optional<Params> params = tracee.read_value<Params>(address);
    if (made.file && params)
      rings_.insert_or_assign(made.file.id(), Ring{*params, Backlog(*ledger_)});
  });
}

// It is entered once more after each request that is made.
Detour Uring::submit_and_wait(const Tracee& tracee, const Invocation& call, Ring& ring) {
  MappedRing& mapped = *ring.mapped;
  const std::uint32_t first = mapped.first_submission();
  const std::uint32_t count =
      std::min({static_cast<std::uint32_t>(call.values[1]), mapped.end_of_submissions() - first,
                ring.params.sq_entries});
  while (count > 0) {
    if (std::optional<Detour> detour = tend_shadows(call, ring)) return std::move(*detour);
    if (ring.examined - first >= count) break;
    if (!ring.chain) {
      examine_chain(tracee, call, ring, first + count);
    } else if (std::optional<Detour> detour = make_request(tracee, call, ring)) {
      return std::move(*detour);
    }
  }
  if ((call.values[3] & uring::kGetEvents) != 0) {
    ring.backlog.begin_wait(mapped, tracee.tid, static_cast<std::uint32_t>(call.values[2]));
  }
  ring.backlog.pump(mapped);
  // The kernel must take none that we have not seen.
  Invocation rest = call;
  rest.values[1] = count;
  return Detour::watching(
      rest, [&ring, use = ring.mapped, thread = tracee.tid](std::int64_t /*result*/) {
        ring.backlog.end_wait(thread);
        // Some programs submit the same entries again.
        std::erase_if(ring.replaced, [&](const auto& entry) {
          if (static_cast<std::int32_t>(ring.mapped->first_submission() - entry.first) <= 0)
            return false;
          Sqe* sqe = ring.mapped->submission(entry.first);
          if (sqe != nullptr && sqe->opcode == Opcode::kNop && sqe->flags == Sqe::kSkipSuccess)
            *sqe = entry.second;
          return true;
        });
      });
}

// Either begins a chain of ours, or passes one of the kernel's.
void Uring::examine_chain(const Tracee& tracee, const Invocation& call, Ring& ring,
                          std::uint32_t end) {
  std::erase_if(ring.drained,
                [&](std::uint32_t id) { return !ring.backlog.incomplete().contains(id); });
  Chain chain{.end = ring.examined, .before = ring.drained};
  bool is_ours = false;
  bool drains = false;
  std::optional<Opcode> foreign;
  std::vector<std::uint32_t> taken_slots;
  for (bool goes_on = true; goes_on && chain.end != end; ++chain.end) {
    const Sqe* entry = ring.mapped->submission(chain.end);
    const Sqe sqe = entry != nullptr ? *entry : Sqe{};
    goes_on = sqe.has(Sqe::kLink | Sqe::kHardLink);
    drains |= sqe.has(Sqe::kDrain);
    if (entry == nullptr || is_filler(sqe)) continue;
    // A slot may get its file from an earlier request of the chain.
    const bool is_later_slot = is_ours && (sqe.has(Sqe::kFixedFile) ||
                                           (sqe.opcode == Opcode::kClose && sqe.file_index != 0));
    const bool is_on_file = is_later_slot || file_of(tracee, ring, sqe).has_value();
    is_ours |= is_on_file || is_opaque(sqe);
    if (!is_on_file || is_opaque(sqe) || !uring::ordinary_call(tracee, call, sqe, 0))
      foreign = sqe.opcode;
    if ((sqe.opcode == Opcode::kAccept || sqe.opcode == Opcode::kSocket) && sqe.file_index != 0) {
      taken_slots.push_back(sqe.file_index - 1);
    }
  }
  // The kernel cannot drain a ring that has skipped a completion, nor wait for ours.
  is_ours |= (drains && ring.has_skipped) || (!foreign && !ring.drained.empty());
  if (!is_ours) {
    for (const std::uint32_t slot : taken_slots) {
      if (const auto old = ring.shadows.extract(slot)) ring.to_close.push_back(old.mapped());
    }
    ring.examined = chain.end;
    return;
  }
  if (foreign) {
    chain.refusal =
        refuse(fmt::format("a request of io_uring with opcode {}, on a file or linked to one,",
                           index_of(*foreign)),
               EINVAL)
            .answer.value();
  }
  if (drains) chain.before = ring.backlog.incomplete();
  chain.drains = drains;
  ring.chain = std::move(chain);
  ring.has_skipped = true;
}

// None if the request is the kernel's. -1 if it has no valid descriptor.
std::optional<int> Uring::file_of(const Tracee& tracee, const Ring& ring, const Sqe& sqe) const {
  const auto shadow_of = [&](std::uint32_t slot) {
    return ring.shadows.contains(slot) ? std::optional(ring.shadows.at(slot)) : std::nullopt;
  };
  const auto plain = [&](int fd, bool writes) {
    return is_file(tracee, fd, writes) ? std::optional(fd) : std::nullopt;
  };
  if (sqe.opcode == Opcode::kClose && sqe.file_index != 0) return shadow_of(sqe.file_index - 1);
  if (uring::works_on_paths(sqe) && !sqe.has(Sqe::kFixedFile)) return sqe.fd;
  if (sqe.opcode == Opcode::kSplice) {
    constexpr std::uint32_t kFixedSource = 1U << 31U;
    const auto source = (sqe.op_flags & kFixedSource) != 0
                            ? shadow_of(sqe.file_index)
                            : plain(static_cast<int>(sqe.file_index), false);
    if (source) return source;
  }
  if (!uring::uses_descriptor(sqe)) return std::nullopt;
  const bool writes = uring::is_write(sqe) || sqe.opcode == Opcode::kSplice;
  const std::optional<int> fd =
      sqe.has(Sqe::kFixedFile) ? shadow_of(static_cast<std::uint32_t>(sqe.fd)) : sqe.fd;
  return fd == -1 && sqe.has(Sqe::kFixedFile) ? fd : plain(fd.value_or(-1), writes);
}

// None if the chain's next request needs no call.
std::optional<Detour> Uring::make_request(const Tracee& tracee, const Invocation& call,
                                          Ring& ring) {
  Chain& chain = ring.chain.value();
  const Sqe* entry = ring.mapped->submission(ring.examined);
  const Sqe sqe = entry != nullptr ? *entry : Sqe{};
  const std::shared_ptr<AsyncRequest> request = ring.backlog.begin(chain.before);
  Completion completion{request, tracee, std::exchange(chain.refusal, 0), sqe.data};
  const bool closes_slot = sqe.opcode == Opcode::kClose && sqe.file_index != 0;
  if (completion.result == 0 && (chain.is_broken || sqe.opcode == Opcode::kLinkTimeout)) {
    completion.result = -ECANCELED;
  } else if (completion.result == 0 && closes_slot) {
    completion.result = install(tracee, ring, sqe.file_index - 1, -1);
  }
  if (completion.result != 0 || is_filler(sqe) || closes_slot) {
    const bool breaks = completion.result != 0 && sqe.opcode != Opcode::kLinkTimeout;
    // Nothing of a chain that is refused may run.
    chain.is_broken |= completion.result == -EINVAL;
    finish_request(ring, std::move(completion), breaks);
    return std::nullopt;
  }
  if (sqe.opcode == Opcode::kFsync && sqe.offset + sqe.length > 0) {
    request->synced = {sqe.offset, sqe.offset + sqe.length};
  }
  Invocation ordinary =
      uring::ordinary_call(tracee, call, sqe, file_of(tracee, ring, sqe).value_or(-1)).value();
  ordinary.request = request;
  return Detour::through(
      ordinary, [=, this, &ring, use = ring.mapped](std::int64_t result) mutable {
        if (opens_into_slot(sqe) && result >= 0) {
          result = install(tracee, ring, sqe.file_index - 1, static_cast<int>(result));
        }
        completion.result = result;
        finish_request(ring, std::move(completion), uring::breaks_link(tracee, ordinary, result));
      });
}

void Uring::finish_request(Ring& ring, Completion completion, bool breaks) {
  Chain& chain = ring.chain.value();
  chain.before.insert(completion.request->id);
  if (Sqe* sqe = ring.mapped->submission(ring.examined)) {
    const bool skips = sqe->has(Sqe::kSkipSuccess);
    if (!chain.is_silent && (breaks || !skips)) ring.backlog.keep(std::move(completion));
    if (breaks && !sqe->has(Sqe::kHardLink)) {
      chain.is_broken = true;
      chain.is_silent |= skips;
    }
    ring.replaced[ring.examined] = std::exchange(*sqe, Sqe{.flags = Sqe::kSkipSuccess});
  }
  if (++ring.examined != chain.end) return;
  if (chain.drains) ring.drained = chain.before;
  ring.chain.reset();
}

}  // namespace walcrash::tracer
