// Calls that make a file writable through memory.
#include <fcntl.h>
#include <sys/mman.h>

#include "walcrash/record/held_call.h"

namespace walcrash::record {

void on_map(HeldCall& call) {
  if ((call.args()[tracer::Arg::kFlags] & MAP_ANONYMOUS) != 0) return;
  const Descriptor source = call.descriptor(tracer::Arg::kFd);
  if (!call.journal().find(source.file) || (source.flags() & O_ACCMODE) != O_RDWR) return;
  const Origin origin = call.origin();
  const std::int64_t address = call.run().value_or(-1);
  if (address < 0) return;
  call.session().mappings.add(call.tracee(), static_cast<std::uint64_t>(address), source.file,
                              origin);
}

void on_protect(HeldCall& call) {
  Mappings& mappings = call.session().mappings;
  if (mappings.empty()) return;
  // Even one that fails may have changed the first of its mappings.
  if (call.run()) mappings.watch(call.tracee(), whole_pages(call.args()), call.origin());
}

void on_remove_pages(HeldCall& call) {
  const auto parts = call.session().mappings.parts(call.tracee(), whole_pages(call.args()));
  if (parts.empty() || call.run() != 0) return;
  for (const auto& [inode, range] : parts) {
    call.log(trace::Allocate{inode, range, true, false});
    call.session().space.release(inode, range);
  }
}

}  // namespace walcrash::record
