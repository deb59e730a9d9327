#include "walcrash/record/session.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "walcrash/base/scratch.h"

namespace walcrash::record {
namespace {

tracer::Trap choose(const tracer::Call& call, bool may_inject) {
  constexpr std::uint32_t kChangingOpen = O_CREAT | O_TRUNC | (O_TMPFILE & ~O_DIRECTORY);
  switch (call.op) {
    case tracer::Op::kRead:
    case tracer::Op::kSeek:
    case tracer::Op::kList:
    case tracer::Op::kStat:
    case tracer::Op::kAccess:
    case tracer::Op::kReadlink:
    case tracer::Op::kLookup:
    case tracer::Op::kExecute:
    case tracer::Op::kConnect:
    case tracer::Op::kRemap: return tracer::Trap::never();
    case tracer::Op::kOpen:
      return tracer::Trap::if_any_bit(tracer::Arg::kFlags,
                                      kChangingOpen | (may_inject ? O_ACCMODE : 0));
    case tracer::Op::kOpenByHandle: return tracer::Trap::if_any_bit(tracer::Arg::kFlags, O_TRUNC);
    case tracer::Op::kMap: return tracer::Trap::if_any_bit(tracer::Arg::kFlags, MAP_SHARED);
    case tracer::Op::kProtect:
      return tracer::Trap::if_any_bit(tracer::Arg::kProtection, PROT_WRITE);
    case tracer::Op::kAdvise: return tracer::Trap::if_equal(tracer::Arg::kFlags, MADV_REMOVE);
    default: return tracer::Trap::always();
  }
}

tracer::Filter filter_for(const Options& options) {
  const bool may_inject = options.keep_attempts || !options.faults.faults.empty();
  return tracer::Filter([&](const tracer::Call& call) { return choose(call, may_inject); });
}

}  // namespace

bool has_no_size_limit(pid_t pid) {
  rlimit limit{};
  return ::prlimit(pid, RLIMIT_FSIZE, nullptr, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

Session::Session(const Options& asked)
    : options(asked),
      journal(take_snapshot(asked.directory, asked.ignore)),
      outward_links(journal.trace()),
      origins(journal.trace()),
      output(journal.trace()),
      errors(asked.quiet ? scratch_file() : Fd()),
      injector(asked.faults),
      space(journal.tree(), injector),
      tracer({.command = asked.command,
              .working_directory = asked.working_directory,
              .environment = asked.environment,
              .stdio = {tracer::Launch::kNull, output.write_end(),
                        errors ? errors.get() : STDERR_FILENO},
              .inherit_descriptors = true},
             filter_for(asked), asked.deadline),
      mappings(journal, tracer) {
  journal.trace().recording.command = asked.command;
  journal.trace().recording.faults = trace::option_texts(asked.faults);
}

}  // namespace walcrash::record
