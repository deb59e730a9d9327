#include "walcrash/record/held_call.h"

#include <algorithm>
#include <csignal>
#include <cstring>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/record/disk.h"
#include "walcrash/tracer/machine.h"

namespace walcrash::record {
namespace {

using trace::Fault;

// Removes the delays, and returns the longest in milliseconds.
std::optional<std::uint64_t> take_delay(std::vector<Fault>& faults) {
  std::optional<std::uint64_t> longest;
  std::erase_if(faults, [&](const Fault& fault) {
    if (fault.kind == Fault::Kind::kDelay) longest = std::max(longest.value_or(0), fault.amount);
    return fault.kind == Fault::Kind::kDelay;
  });
  return longest;
}

}  // namespace

tracer::Resolved HeldCall::first() const {
  const std::optional<tracer::PathQuery> query = tracer::first_operand(tracee(), args());
  return query ? tracer::resolve(tracee(), *query) : tracer::Resolved{};
}

tracer::Resolved HeldCall::second() const {
  const std::optional<tracer::PathQuery> query = tracer::second_operand(tracee(), args());
  return query ? tracer::resolve(tracee(), *query) : tracer::Resolved{};
}

Descriptor HeldCall::descriptor(tracer::Arg arg) const {
  return session_.descriptors.get(tracee(), args().integer(arg));
}

const Origin& HeldCall::origin() {
  if (!origin_) origin_ = session_.origins.of(tracee(), args());
  return *origin_;
}

void HeldCall::log_permissions(trace::InodeId inode, const tracer::Handle& file) {
  const trace::Permissions now = permissions_of(status_now(file));
  if (now != journal().tree().node(inode).permissions) log(trace::SetPermissions{inode, now});
}

void HeldCall::refuse(std::string_view what, std::string_view advice) const {
  fail("{} in {}[{}] {}, which is not modelled. {}", args().call->name, tracee().name(),
       tracee().pid, what, advice);
}

bool HeldCall::admit(trace::Family family, trace::InodeId inode, std::uint64_t bytes) {
  // Finding the paths would slow every write down.
  if (session_.injector.idle() && !session_.options.keep_attempts) {
    return admit(family, std::vector<std::string>{}, bytes);
  }
  const trace::Tree& tree = journal().tree();
  std::vector<std::string> paths;
  for (const trace::Entry name : tree.node(inode).names) paths.push_back(tree.path(name));
  if (paths.empty()) paths.push_back(tree.path(inode));
  return admit(family, std::move(paths), bytes);
}

bool HeldCall::admit(trace::Family family, std::vector<std::string> paths, std::uint64_t bytes) {
  // Now, while the tracee is sure to be there.
  const trace::SiteId site = origin().site;
  const trace::Attempt attempt{family, std::move(paths), journal().trace().sites[site].key, bytes};
  if (!decided_ && session_.options.keep_attempts) session_.attempts.push_back(attempt);
  std::vector<Fault> faults = decided_ ? *decided_ : session_.injector.hits(attempt);
  if (const auto milliseconds = take_delay(faults)) {
    note(attempt.paths.back(), fmt::format("was delayed by {} ms", *milliseconds));
    session_.delayed[tracee().tid] = {
        stop_, Deadline::after(static_cast<double>(*milliseconds) / 1000), std::move(faults)};
    held_ = false;
    return false;
  }
  for (const Fault& fault : faults) {
    if (fault.kind == Fault::Kind::kKill) {
      note(attempt.paths.back(), "was not reached: the process was killed");
      ::kill(tracee().pid, SIGKILL);
      held_ = false;
      return false;
    }
  }
  for (const Fault& fault : faults) {
    if (fault.kind == Fault::Kind::kFail) {
      inject(attempt.paths.back(), static_cast<int>(fault.amount));
      return false;
    }
    limit_ = std::min(limit_.value_or(fault.amount), fault.amount);
  }
  return true;
}

void HeldCall::note(std::string_view path, std::string_view outcome) {
  log(trace::Injected{
      journal().trace().names.intern(fmt::format("{} {} {}", args().call->name, path, outcome))});
}

void HeldCall::inject(std::string_view path, int error) {
  const char* name = ::strerrorname_np(error);
  note(path, "failed with " + (name != nullptr ? name : std::to_string(error)));
  error_ = error;
  answer(-error);
}

std::optional<std::int64_t> HeldCall::run() {
  const std::optional<std::int64_t> result = session_.tracer.finish(tracee());
  held_ = result.has_value();
  return result;
}

void HeldCall::start() {
  session_.tracer.resume_to_return(tracee());
  held_ = false;
}

void HeldCall::answer(std::int64_t result) {
  tracer::Tracer::set_result(tracee(), result);
}

void HeldCall::repeat_later() {
  tracer::Registers registers(tracee().tid);
  registers.repeat_call(args().call->number());
  registers.store();
  linger();
}

void HeldCall::linger() {
  constexpr double kSeconds = 0.002;
  session_.delayed[tracee().tid] = {{tracer::Stop::Kind::kReturn, tracee()},
                                    Deadline::after(kSeconds)};
  held_ = false;
}

void HeldCall::release() {
  if (held_) session_.tracer.resume(tracee());
  held_ = false;
}

}  // namespace walcrash::record
