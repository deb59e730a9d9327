#include "walcrash/check/reads/descriptor_calls.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "walcrash/tracer/requests.h"

namespace walcrash::check {
namespace {

using tracer::Arg;

constexpr std::uint64_t kLongestComplaint = 4096;

std::uint64_t length_of(const StoppedCall& call) {
  std::uint64_t length = 0;
  for (const iovec& buffer : call.tracee().buffers(call.args()).value_or(std::vector<iovec>{})) {
    length = range_at(length, buffer.iov_len).end;
  }
  return length;
}

// Nothing if the call uses the descriptor's position.
std::optional<std::uint64_t> offset_of(const StoppedCall& call) {
  const std::uint64_t offset = call.args()[Arg::kOffset];
  if (!call.args().has(Arg::kOffset) || offset > Range::kNoEnd) return std::nullopt;
  return offset;
}

// One side of a copy.
Range copied_range(const StoppedCall& call, const Opened& file, Arg offset_at) {
  const std::uint64_t address = call.args()[offset_at];
  const std::uint64_t offset = address == 0
                                   ? file.descriptor.position()
                                   : call.tracee().read_value<std::uint64_t>(address).value_or(0);
  return range_at(offset, call.args()[Arg::kLength]);
}

std::string text_of(const StoppedCall& call) {
  std::string text(std::min(length_of(call), kLongestComplaint), '\0');
  const auto buffers = call.tracee().buffers(call.args());
  text.resize(buffers ? call.tracee().gather(*buffers, text) : 0);
  return text;
}

}  // namespace

void DescriptorCalls::read(StoppedCall& call) {
  const Opened file = opened(call);
  if (!file.is_state_file()) return;
  const auto offset = offset_of(call);
  tracker_->read(*file.inode,
                 range_at(offset ? *offset : file.descriptor.position(), length_of(call)));
  if (!offset) call.finish();
}

void DescriptorCalls::write(StoppedCall& call) {
  if (call.args().integer(Arg::kFd) == STDERR_FILENO) {
    locator_->around().programs->note_complaint(text_of(call));
  }
  const Opened file = opened_to_change(call);
  if (!file.is_state_file() && !locator_->takes_room(file.descriptor.file)) return;
  const bool appends = tracer::appends(file.descriptor.flags(), call.args().integer(Arg::kFlags));
  if (appends && file.inode) tracker_->read_size(*file.inode);
  const auto offset = appends ? static_cast<std::uint64_t>(file.status().st_size) : offset_of(call);
  finish_write(call, file,
               range_at(offset ? *offset : file.descriptor.position(), length_of(call)));
}

void DescriptorCalls::finish_write(StoppedCall& call, const Opened& file, Range range) {
  const auto written =
      static_cast<std::uint64_t>(std::max<std::int64_t>(call.finish().value_or(0), 0));
  if (written < range.size()) locator_->around().workspace->require_room();
  if (!file.is_state_file()) return;
  if (written == 0) return tracker_->may_write(*file.inode, range);
  tracker_->wrote(*file.inode, range_at(range.begin, written));
}

void DescriptorCalls::copy(StoppedCall& call) {
  const Opened from = opened(call);
  const Opened to = opened_to_change(call, Arg::kNewFd);
  // With a pipe or a socket it may wait, and meanwhile a position may move.
  const bool prompt = from.is(S_IFREG) && to.is(S_IFREG);
  if (from.is_state_file()) {
    const bool fixed = prompt || call.args()[Arg::kOffsetAt] != 0;
    tracker_->read(*from.inode, fixed ? copied_range(call, from, Arg::kOffsetAt) : Range{});
  }
  if (!prompt) {
    if (to.is_state_file()) tracker_->may_write(*to.inode, {});
  } else if (from.inode || to.inode || locator_->takes_room(to.descriptor.file)) {
    finish_write(call, to, copied_range(call, to, Arg::kNewOffsetAt));
  }
}

void DescriptorCalls::seek(StoppedCall& call) {
  const Opened file = opened(call);
  if (!file.is_state_file()) return;
  const int whence = call.args().integer(Arg::kFlags);
  const auto offset = static_cast<off_t>(call.args()[Arg::kOffset]);
  if (whence == SEEK_END) tracker_->read_size(*file.inode);
  if (whence > SEEK_END) tracker_->read_layout(*file.inode);
  if (whence == SEEK_CUR && offset == 0) return;
  if (!file.descriptor.shared) {
    call.finish();
    return;
  }
  // That saves a second stop.
  const off_t position = ::lseek(file.descriptor.file.fd.get(), offset, whence);
  call.answer(position < 0 ? -errno : position);
}

void DescriptorCalls::list(StoppedCall& call) {
  const Opened directory = opened(call);
  if (!directory.is(S_IFDIR)) return;
  if (!directory.inode) return locator_->note_listing(directory.descriptor.file);
  tracker_->list(*directory.inode);
  if (locator_->around().normalize) listings_.answer(call, directory.descriptor);
}

void DescriptorCalls::allocate(StoppedCall& call) {
  const Opened file = opened_to_change(call);
  if (file.inode || locator_->takes_room(file.descriptor.file)) call.finish();
  if (!file.is_state_file()) return;
  const int mode = call.args().integer(Arg::kFlags);
  if (mode == 0 || mode == FALLOC_FL_ZERO_RANGE || (mode & FALLOC_FL_PUNCH_HOLE) != 0) {
    tracker_->may_write(*file.inode,
                        range_at(call.args()[Arg::kOffset], call.args()[Arg::kLength]));
  } else if ((mode & ~FALLOC_FL_ZERO_RANGE) == FALLOC_FL_KEEP_SIZE) {
    // It may leave blocks past the end.
    tracker_->may_spoil(*file.inode);
  } else {
    // It may shift the bytes.
    tracker_->lose_track_of(*file.inode);
  }
}

// Nothing that a checker writes has to outlive the machine.
void DescriptorCalls::sync(StoppedCall& call) {
  if (call.args().has(Arg::kFd)) {
    const Opened file = opened(call);
    if (!file.is(S_IFREG) && !file.is(S_IFDIR)) return;
  }
  call.answer(0);
}

void DescriptorCalls::control(StoppedCall& call) {
  const Opened file = opened(call);
  if (control_with_source(call, file) || !(file.is(S_IFREG) || file.is(S_IFDIR))) return;
  switch (static_cast<std::uint32_t>(call.args()[Arg::kRequest])) {
    case FIOCLEX:
    case FIONCLEX:
    case FIONBIO:
    case FIGETBSZ:
    case FS_IOC_GETFLAGS:
    case FS_IOC_FSGETXATTR: return;
    case FIONREAD:
      if (file.inode) tracker_->read_size(*file.inode);
      return;
    case FS_IOC_SETFLAGS:
    case FS_IOC_FSSETXATTR:
      // An immutable file could not be removed.
      if (locator_->is_inside(opened_to_change(call).descriptor.file)) call.answer(-EOPNOTSUPP);
      return;
    default:
      if (file.inode && call.finish() != -ENOTTY) tracker_->lose_track();
  }
}

bool DescriptorCalls::control_with_source(StoppedCall& call, const Opened& file) {
  const auto request = static_cast<std::uint32_t>(call.args()[Arg::kRequest]);
  const bool clones = request == FICLONE || request == FICLONERANGE;
  if (!clones && request != LOOP_SET_FD && request != LOOP_CHANGE_FD && request != LOOP_CONFIGURE) {
    return false;
  }
  if (clones) opened_to_change(call);
  // Both structures begin with the descriptor.
  const int fd = request == FICLONERANGE || request == LOOP_CONFIGURE
                     ? call.tracee().read_value<int>(call.args()[Arg::kBuffer]).value_or(-1)
                     : call.args().integer(Arg::kBuffer);
  const Opened source = locator_->opened(call, fd);
  if (source.inode && clones) tracker_->read(*source.inode, {});
  if (source.inode && !clones) tracker_->lose_track_of(*source.inode);
  if (file.is_state_file()) {
    // Whether a clone may end inside a block depends on the size.
    tracker_->read_size(*file.inode);
    tracker_->may_write(*file.inode, {});
  }
  return true;
}

void DescriptorCalls::map(StoppedCall& call) {
  const Opened file = opened(call);
  // Whatever its protection is now, mprotect could allow stores.
  const bool writable = (call.args().integer(Arg::kFlags) & MAP_SHARED) != 0 &&
                        (file.descriptor.flags() & O_ACCMODE) == O_RDWR;
  if (writable) opened_to_change(call);
  if (!file.is_state_file()) return;
  Mapped& mapped = mapped_[file.status().st_ino];
  mapped.file = *file.inode;
  mapped.writable |= writable;
  show_pages(mapped, range_at(call.args()[Arg::kOffset], call.args()[Arg::kLength]));
}

void DescriptorCalls::remap(StoppedCall& call) {
  if (mapped_.empty()) return;
  const std::uint64_t address = call.args()[Arg::kAddress];
  for (const tracer::Mapping& mapping : call.tracee().mappings()) {
    const auto found = mapped_.find(mapping.inode);
    if (address < mapping.begin || address >= mapping.end || found == mapped_.end()) continue;
    const Range grown =
        range_at(mapping.offset + address - mapping.begin, call.args()[Arg::kLength]);
    show_pages(found->second, call.name() == "mremap" ? grown : Range{});
  }
}

void DescriptorCalls::show_pages(const Mapped& mapped, Range range) {
  const Range pages = whole_blocks(range, static_cast<std::uint64_t>(::getpagesize()));
  tracker_->read(mapped.file, pages);
  if (mapped.writable) tracker_->may_write(mapped.file, pages);
}

Opened DescriptorCalls::opened(const StoppedCall& call, Arg arg) const {
  return locator_->opened(call, call.args().integer(arg));
}

Opened DescriptorCalls::opened_to_change(const StoppedCall& call, Arg arg) const {
  return locator_->opened_to_change(call, call.args().integer(arg));
}

}  // namespace walcrash::check
