#include "walcrash/record/calls/held_call.h"

#include <csignal>

#include "walcrash/base/error.h"
#include "walcrash/record/disk.h"
#include "walcrash/tracer/machine.h"

namespace walcrash::record {

tracer::Descriptor HeldCall::descriptor(tracer::Arg arg) const {
  return recorder_.descriptors.get(tracee(), args().integer(arg));
}

const trace::Origin& HeldCall::origin() {
  if (origin_) return *origin_;
  origin_ = recorder_.origins.of(tracee(), args());
  if (args().request) origin_->request = recorder_.requests.id_of(*args().request);
  return *origin_;
}

void HeldCall::log_permissions(trace::InodeId inode, const tracer::Handle& file) {
  const trace::Permissions old = writer().tree().node(inode).permissions;
  const trace::NameId known =
      args().op() == tracer::Op::kSetXattr ? trace::NameId{} : old.attributes;
  const trace::Permissions now = permissions_of(file, status_now(file), writer().trace().names,
                                                writer().tree().path(inode), known);
  if (now != old) log(trace::SetPermissions{inode, now});
}

void HeldCall::log_truncation(trace::InodeId inode, const tracer::Handle& file) {
  const auto size = static_cast<std::uint64_t>(status_now(file).st_size);
  log(trace::Truncate{inode, size});
  recorder_.injector.release(inode, {.begin = size});
  log_permissions(inode, file);
}

void HeldCall::catch_up(trace::InodeId inode, const tracer::Handle& file) {
  const Fd reader = open_for_reading(file);
  if (!reader) unreadable(inode);
  writer().catch_up(origin(), inode, reader.get());
}

void HeldCall::unreadable(trace::InodeId inode) const {
  fail("cannot learn what {} wrote to {}, which is not readable. Create it with mode u+r",
       args().call->name, writer().tree().path(inode));
}

void HeldCall::refuse(std::string_view what, std::string_view advice) const {
  fail("{} in {}[{}] {}, which is not modelled. {}", args().call->name, tracee().name(),
       tracee().pid, what, advice);
}

bool HeldCall::admit(trace::Family family, trace::InodeId inode,
                     std::optional<trace::Claim> claim) {
  std::vector<std::string> paths;
  // Finding them would slow every write down.
  if (!recorder_.injector.idle() || recorder_.options.keep_attempts) {
    const trace::Tree& tree = writer().tree();
    for (const trace::Entry name : tree.node(inode).names) paths.push_back(tree.path(name));
    if (paths.empty()) paths.push_back(tree.path(inode));
  }
  return admit(family, std::move(paths), claim);
}

bool HeldCall::admit(trace::Family family, std::vector<std::string> paths,
                     std::optional<trace::Claim> claim) {
  // Now, while the tracee is sure to be there.
  const trace::SiteId site = origin().site;
  trace::Attempt attempt{family, std::move(paths), writer().trace().sites[site].key};
  if (claim && family == trace::Family::kWrite) attempt.bytes = claim->range.size();
  attempt.can_fail = can_fail_;
  if (!decided_ && recorder_.options.keep_attempts) {
    attempt.is_alone = recorder_.tracer.tracees().size() == 1;
    attempt.events_before = index_of(writer().now());
    recorder_.attempts.push_back(attempt);
  }
  trace::Permit decided = decided_ ? *decided_ : recorder_.injector.decide(attempt);
  if (const auto milliseconds = std::exchange(decided.delay, std::nullopt)) {
    trace::note_fault(writer(), origin(), attempt,
                      fmt::format("was delayed by {} ms", *milliseconds));
    recorder_.delayed[tracee().tid] = {
        stop_, Deadline::after(static_cast<double>(*milliseconds) / 1000), decided};
    held_ = false;
    return false;
  }
  if (std::exchange(decided.hold, false) && recorder_.gate.held() == 0) {
    if (!holds_at_return_) {
      hold({.stop = stop_, .permit = decided}, attempt);
      return false;
    }
    to_hold_ = attempt;
  }
  permit_ = recorder_.injector.apply(decided, attempt, claim, writer(), origin());
  if (!decided_ && recorder_.options.keep_attempts)
    recorder_.attempts.back().allocated = attempt.allocated;
  if (permit_.kill) {
    ::kill(tracee().pid, SIGKILL);
    held_ = false;
    return false;
  }
  if (permit_.error == 0 && (permit_.bytes > 0 || attempt.bytes == 0)) return true;
  answer(-permit_.error);
  return false;
}

std::optional<std::int64_t> HeldCall::run() {
  const std::optional<std::int64_t> result = recorder_.tracer.finish(tracee());
  held_ = result.has_value();
  return result;
}

void HeldCall::start() {
  recorder_.tracer.resume_to_return(tracee());
  held_ = false;
}

void HeldCall::repeat_later() {
  tracer::Registers registers(tracee().tid);
  registers.repeat_call(args().call->number());
  registers.store();
  linger();
}

void HeldCall::linger(std::int64_t result) {
  constexpr double kSeconds = 0.002;
  const tracer::Stop returned{tracer::Stop::Kind::kReturn, tracee(), {}, result};
  if (to_hold_) return hold({returned}, *to_hold_);
  recorder_.delayed[tracee().tid] = {returned, Deadline::after(kSeconds)};
  held_ = false;
}

void HeldCall::hold(const Delayed& what, const trace::Attempt& attempt) {
  recorder_.delayed[tracee().tid] = what;
  recorder_.gate.close(tracee().tid, origin(), attempt);
  recorder_.was_gated = true;
  held_ = false;
}

void HeldCall::release() {
  if (held_) recorder_.tracer.resume(tracee());
  held_ = false;
}

}  // namespace walcrash::record
