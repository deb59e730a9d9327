// Calls that make a file writable through memory.
#include <fcntl.h>
#include <sys/mman.h>

#include "walcrash/record/calls/held_call.h"

namespace walcrash::record {

void on_map(HeldCall& call) {
  if ((call.args()[tracer::Arg::kFlags] & MAP_ANONYMOUS) != 0) return;
  const tracer::Descriptor source = call.descriptor(tracer::Arg::kFd);
  if (const auto inode = call.writer().find(source.file)) call.recorder().cleaned_pages.map(*inode);
  if ((call.args()[tracer::Arg::kFlags] & MAP_SHARED) == 0) return;
  if ((source.flags() & O_ACCMODE) != O_RDWR) return;
  if (!call.writer().find(source.file)) return call.recorder().written_outside.wrote(source.file);
  const trace::Origin origin = call.origin();
  const std::int64_t address = call.run().value_or(-1);
  if (address < 0) return;
  call.recorder().mappings.add(call.tracee(), static_cast<std::uint64_t>(address), source.file,
                               origin);
}

void on_protect(HeldCall& call) {
  Mappings& mappings = call.recorder().mappings;
  if (mappings.empty()) return;
  // Even one that fails may have changed the first of its mappings.
  if (call.run()) mappings.watch(call.tracee(), call.pages(), call.origin());
}

void on_advise(HeldCall& call) {
  if (call.args().integer(tracer::Arg::kFlags) != MADV_REMOVE) return;
  const auto parts = call.recorder().mappings.parts(call.tracee(), call.pages());
  if (parts.empty() || call.run() != 0) return;
  for (const auto& [inode, range] : parts) {
    call.log(trace::Allocate{inode, range, true, false});
    call.recorder().injector.release(inode, range);
  }
}

}  // namespace walcrash::record
