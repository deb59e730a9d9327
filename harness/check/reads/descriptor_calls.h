#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "walcrash/check/reads/locator.h"
#include "walcrash/check/reads/normalize_metadata.h"

namespace walcrash::check {

// What the calls that take a descriptor, or a mapping, read and change. Serves one run.
//
// A call that uses or moves a file's position or size is finished before the next is looked at,
// since processes may share either. So is one that may find TMPDIR full.
class DescriptorCalls {
 public:
  DescriptorCalls(Locator& locator, ReadTracker& tracker)
      : locator_(&locator), tracker_(&tracker) {}

  void read(StoppedCall& call);
  void write(StoppedCall& call);
  void copy(StoppedCall& call);
  void seek(StoppedCall& call);
  void list(StoppedCall& call);
  void allocate(StoppedCall& call);
  void sync(StoppedCall& call);
  void control(StoppedCall& call);
  void map(StoppedCall& call);
  void remap(StoppedCall& call);

 private:
  struct Mapped {
    InodeId file{};
    bool writable = false;
  };

  Opened opened(const StoppedCall& call, tracer::Arg arg = tracer::Arg::kFd) const;
  Opened opened_to_change(const StoppedCall& call, tracer::Arg arg = tracer::Arg::kFd) const;
  void finish_write(StoppedCall& call, const Opened& file, Range range);
  // For the requests whose argument is a second descriptor. False for the others.
  bool control_with_source(StoppedCall& call, const Opened& file);
  void show_pages(const Mapped& mapped, Range range);

  Locator* locator_;
  ReadTracker* tracker_;
  Listings listings_;
  // By inode number alone: /proc/PID/maps may show another device than stat does.
  std::map<std::uint64_t, Mapped> mapped_;
};

}  // namespace walcrash::check
