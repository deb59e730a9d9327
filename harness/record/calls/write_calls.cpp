// write and its forms, and the calls that copy inside the kernel.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <functional>

#include "walcrash/base/error.h"
#include "walcrash/record/calls/held_call.h"
#include "walcrash/record/disk.h"

namespace walcrash::record {
namespace {

using trace::InodeId;

constexpr std::uint64_t kMostPerCall = 0x7ffff000;
constexpr std::uint64_t kMostBuffered = std::uint64_t{16} << 20U;

std::uint64_t total_size(std::span<const iovec> buffers) {
  std::uint64_t bytes = 0;
  for (const iovec& buffer : buffers) {
    bytes = std::min(kMostPerCall, bytes + std::min<std::uint64_t>(buffer.iov_len, kMostPerCall));
  }
  return bytes;
}

// A write to a followed file.
class Transfer {
 public:
  Transfer(HeldCall& call, tracer::Descriptor target, InodeId inode)
      : call_(call),
        args_(call.args()),
        target_(std::move(target)),
        inode_(inode),
        open_flags_(target_.flags() | call.recorder().synchrony.write_flags(inode, target_)),
        write_flags_(is_copy() ? 0 : args_.integer(tracer::Arg::kFlags)) {}

  void record() {
    if ((open_flags_ & O_ACCMODE) == O_RDONLY || !locate()) return;
    if (!(is_copy() ? measure_source() : measure_buffers())) return;
    const std::uint64_t asked = bytes_;
    const trace::Claim claim = claim_of(inode_, target_.file.status, {offset_, offset_ + asked});
    if (is_synchronous()) call_.hold_at_return();
    if (args_.request && (appends_ || !given_))
      call_.recorder().requests.note_unplaced(*args_.request, inode_);
    if (asked > 0 && !call_.admit(trace::Family::kWrite, inode_, claim)) return;
    bytes_ = std::min(asked, call_.permit().bytes);
    // The kernel writes all of such a call, or nothing.
    if (bytes_ < asked && (write_flags_ & tracer::kAtomicWrite) != 0) return call_.answer(-ENOSPC);
    if (!make_for_tracee()) make_in_tracee(bytes_ < asked);
    if (is_privileged()) call_.log_permissions(inode_, target_.file);
  }

 private:
  bool is_copy() const { return args_.op() == tracer::Op::kCopy; }
  bool is_synchronous() const {
    return (open_flags_ & O_DSYNC) != 0 || (write_flags_ & (RWF_DSYNC | RWF_SYNC)) != 0;
  }
  // Whether a write takes a privilege away from the file.
  bool is_privileged() const {
    const trace::NameId attributes = call_.writer().tree().node(inode_).permissions.attributes;
    return (target_.file.status.st_mode & (S_ISUID | S_ISGID)) != 0 ||
           call_.writer().trace().names[attributes].find("security.capability") !=
               std::string::npos;
  }
  std::string path() const { return call_.writer().tree().path(inode_); }

  // Finds where the data will land. False if the kernel is sure to refuse the offset.
  bool locate() {
    if (args_.has(tracer::Arg::kOffset))
      given_ = static_cast<std::int64_t>(args_[tracer::Arg::kOffset]);
    if (given_ == -1 && args_.has(tracer::Arg::kFlags)) given_.reset();
    if (args_[tracer::Arg::kNewOffsetAt] != 0) {
      given_ =
          call_.tracee().read_value<std::int64_t>(args_[tracer::Arg::kNewOffsetAt]).value_or(-1);
    }
    if (given_.value_or(0) < 0) return false;
    appends_ = tracer::appends(open_flags_, write_flags_);
    if (appends_) {
      offset_ = static_cast<std::uint64_t>(target_.file.status.st_size);
    } else {
      offset_ = given_ ? static_cast<std::uint64_t>(*given_) : target_.position();
    }
    return true;
  }

  bool measure_buffers() {
    buffers_ = call_.tracee().buffers(args_).value_or(std::vector<iovec>{});
    bytes_ = total_size(buffers_);
    return bytes_ > 0;
  }

  // Programs ask to copy far more than there is, and a fault must see the true amount.
  bool measure_source() {
    const tracer::Descriptor source = call_.descriptor(tracer::Arg::kFd);
    bytes_ = std::min(args_[tracer::Arg::kLength], kMostPerCall);
    if (S_ISREG(source.file.status.st_mode)) {
      const std::uint64_t from =
          args_[tracer::Arg::kOffsetAt] == 0
              ? source.position()
              : call_.tracee().read_value<std::uint64_t>(args_[tracer::Arg::kOffsetAt]).value_or(0);
      const auto size = static_cast<std::uint64_t>(source.file.status.st_size);
      bytes_ = std::min(bytes_, trace::Range{from, size}.size());
    } else if (S_ISFIFO(source.file.status.st_mode) && args_.has(tracer::Arg::kFlags)) {
      may_wait_ = (args_[tracer::Arg::kFlags] & SPLICE_F_NONBLOCK) == 0 &&
                  (source.flags() & O_NONBLOCK) == 0;
      int waiting = 0;
      if (source.shared && ::ioctl(source.file.fd.get(), FIONREAD, &waiting) == 0) {
        bytes_ = std::min(bytes_, static_cast<std::uint64_t>(waiting));
      }
    }
    return static_cast<bool>(source.file);
  }

  // Whether it makes no difference who writes: we, through the shared open file, or the tracee.
  bool anyone_can_write() const {
    if (is_copy() || !target_.shared || bytes_ > kMostBuffered || is_privileged() ||
        (open_flags_ & O_DIRECT) != 0) {
      return false;
    }
    return call_.recorder().unlimited && has_no_size_limit(call_.tracee().pid);
  }

  // Writing in the tracee's stead takes one stop, not two, and logs exactly what was written even
  // if another thread is changing the buffer.
  bool make_for_tracee() {
    if (!anyone_can_write()) return false;
    std::string& buffer = call_.recorder().buffer;
    if (buffer.size() < bytes_) buffer.resize(bytes_);
    if (call_.tracee().gather(buffers_, {buffer.data(), bytes_}) != bytes_) return false;
    const iovec data{buffer.data(), bytes_};
    ssize_t result = 0;
    do {
      result = ::pwritev2(target_.file.fd.get(), &data, 1, given_.value_or(-1), write_flags_);
    } while (result < 0 && errno == EINTR);
    if (result < 0) result = -errno;
    call_.answer(result);
    if (!landed_as_planned(result)) {
      call_.catch_up(inode_, target_.file);
    } else if (result > 0) {
      if (!is_synchronous()) release();
      log(call_.writer().trace().payloads->add({buffer.data(), static_cast<std::size_t>(result)}));
    }
    return true;
  }

  // The tracee may run while we log, since we hear of nothing else until that is done. Our copy of
  // its descriptor goes first: it would keep a lock held, or a program from being executed.
  void release() {
    target_.file.fd = Fd();
    call_.release();
  }

  void make_in_tracee(bool shortened) {
    const std::optional<std::int64_t> result = run(shortened);
    if (!result || !landed_as_planned(*result)) {
      call_.catch_up(inode_, target_.file);
    } else if (*result > 0) {
      log(read_back(static_cast<std::uint64_t>(*result)));
    }
  }

  // An lseek or a read of a shared descriptor does not wait for us, and a synchronous write can
  // fail after it has changed the file.
  bool landed_as_planned(std::int64_t result) const {
    if (result <= 0) return result != -EIO && result != -ENOSPC && result != -EDQUOT;
    return given_ || appends_ || target_.position() == offset_ + static_cast<std::uint64_t>(result);
  }

  std::optional<std::int64_t> run(bool shortened) {
    if (!shortened && !may_wait_) return call_.run();
    const std::function<void()> restore_vector = shortened ? shorten() : nullptr;
    // Nothing else could fill the pipe while we wait, so an empty one is tried again later.
    if (may_wait_) {
      tracer::Tracer::set_argument(call_.stop(), tracer::Arg::kFlags,
                                   args_[tracer::Arg::kFlags] | SPLICE_F_NONBLOCK);
    }
    const std::optional<std::int64_t> result = call_.run();
    if (!result) return result;
    if (restore_vector) restore_vector();
    tracer::Tracer::set_argument(call_.stop(), tracer::Arg::kLength, args_[tracer::Arg::kLength]);
    if (may_wait_)
      tracer::Tracer::set_argument(call_.stop(), tracer::Arg::kFlags, args_[tracer::Arg::kFlags]);
    if (may_wait_ && *result == -EAGAIN) call_.repeat_later();
    return result;
  }

  // Makes the call ask for `bytes_`. Returns what puts the tracee's memory back, if that changed.
  std::function<void()> shorten() {
    if (!args_.has(tracer::Arg::kVector)) {
      tracer::Tracer::set_argument(call_.stop(), tracer::Arg::kLength, bytes_);
      return nullptr;
    }
    std::size_t last = 0;
    std::uint64_t left = bytes_;
    while (buffers_.at(last).iov_len < left) left -= buffers_[last++].iov_len;
    const std::uint64_t address =
        args_[tracer::Arg::kVector] + (last * sizeof(iovec)) + offsetof(iovec, iov_len);
    // Unlike Tracee::write, this reaches a vector that is a constant.
    const auto store = [tid = call_.tracee().tid, address](std::uint64_t length) {
      return ::ptrace(PTRACE_POKEDATA, tid, address, length) == 0 || errno == ESRCH;
    };
    if (!store(left)) fail_errno("cannot cut {} of {} short", args_.call->name, path());
    tracer::Tracer::set_argument(call_.stop(), tracer::Arg::kLength, last + 1);
    return [store, original = buffers_[last].iov_len] { store(original); };
  }

  trace::Blob read_back(std::uint64_t count) {
    trace::Payloads& payloads = *call_.writer().trace().payloads;
    const Fd reader = open_for_reading(target_.file);
    if (!reader) {
      std::string data(count, '\0');
      if (is_copy() || call_.tracee().gather(buffers_, data) != count) call_.unreadable(inode_);
      return payloads.add(data);
    }
    const trace::Blob whole{payloads.size(), count};
    std::string piece;
    for (std::uint64_t done = 0; done < count; done += piece.size()) {
      piece.resize(std::min(kMostBuffered, count - done));
      read_at(reader.get(), offset_ + done, piece, path());
      if (piece.size() == count) return payloads.add(piece);
      payloads.append(piece);
    }
    return whole;
  }

  void log(trace::Blob data) {
    const trace::Write write{inode_, offset_, data, (write_flags_ & tracer::kAtomicWrite) != 0};
    call_.log(write);
    const auto sync = call_.writer().sync_after(write, open_flags_, write_flags_);
    if (!sync) return;
    Recorder& recorder = call_.recorder();
    if (call_.is_to_be_held() || recorder.tracer.others_are_waiting()) {
      // They may have read the data before it was durable, and be about to make a promise.
      recorder.syncing[call_.tracee().tid] = {call_.origin(), {*sync}};
      call_.linger();
    } else {
      recorder.output.drain();
      call_.log(*sync);
    }
  }

  HeldCall& call_;
  const tracer::Invocation& args_;
  tracer::Descriptor target_;
  InodeId inode_;
  int open_flags_;
  int write_flags_;
  std::optional<std::int64_t> given_;  // the call's own offset
  bool appends_ = false;
  bool may_wait_ = false;  // for a pipe
  std::uint64_t offset_ = 0;
  std::uint64_t bytes_ = 0;
  std::vector<iovec> buffers_;
};

// Taking the bytes from the call tells its lines from those of another that prints at the same
// time.
void print(HeldCall& call) {
  const tracer::Invocation& args = call.args();
  std::string bytes;
  const auto buffers = args.op() == tracer::Op::kWrite && !args.has(tracer::Arg::kOffset)
                           ? call.tracee().buffers(args)
                           : std::nullopt;
  if (buffers) bytes.resize(std::min(total_size(*buffers), kMostBuffered));
  if (bytes.empty() || call.tracee().gather(*buffers, bytes) != total_size(*buffers)) {
    return call.recorder().output.expect(call.origin());
  }
  call.writer().print(call.origin(), bytes);
  call.answer(static_cast<std::int64_t>(bytes.size()));
}

void note_pipes(Recorder& recorder, const tracer::Tracee& tracee) {
  if (!recorder.printers.insert(tracee.pid).second) return;
  const auto file = [&](int fd) {
    return tracer::Handle::open(AT_FDCWD, tracee.fd_link(fd), false).target();
  };
  recorder.pipelines.reads(static_cast<std::uint32_t>(tracee.pid), file(STDIN_FILENO));
  recorder.pipelines.writes(static_cast<std::uint32_t>(tracee.pid), file(STDOUT_FILENO));
}

}  // namespace

void on_write(HeldCall& call) {
  Recorder& recorder = call.recorder();
  if (call.args().op() == tracer::Op::kCopy) on_read(call);
  tracer::Descriptor target = call.descriptor(
      call.args().op() == tracer::Op::kCopy ? tracer::Arg::kNewFd : tracer::Arg::kFd);
  if (target.number == STDOUT_FILENO &&
      (S_ISFIFO(target.file.status.st_mode) || recorder.output.is(target.file))) {
    note_pipes(recorder, call.tracee());
  }
  if (recorder.output.is(target.file)) {
    recorder.mappings.sample();
    if (call.args().request) recorder.requests.complete_those_before(*call.args().request);
    return print(call);
  }
  const std::optional<InodeId> inode = call.writer().find(target.file);
  if (!inode) return recorder.written_outside.wrote(target.file);
  if (!S_ISREG(target.file.status.st_mode)) return;
  recorder.mappings.sample_if_cheap();
  Transfer(call, std::move(target), *inode).record();
}

}  // namespace walcrash::record
