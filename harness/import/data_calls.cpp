// Calls that write, sync and read files.
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "walcrash/base/error.h"
#include "walcrash/import/step.h"
#include "walcrash/trace/fault.h"
#include "walcrash/trace/limits.h"

namespace walcrash::import {
namespace {

using trace::InodeId;
using trace::Range;
using trace::SyncKind;

constexpr std::uint64_t kMaxTransfer = 0x7ffff000;  // the most that one call of Linux moves

std::optional<InodeId> regular_file(const Step& step, const OpenFile* file) {
  const bool regular = file != nullptr && file->place.inode &&
                       step.world.directory.type(*file->place.inode) == trace::FileType::kFile;
  return regular ? file->place.inode : std::nullopt;
}

std::uint64_t transferred(const Step& step) {
  const std::uint64_t count = step.result().count();
  if (count > kMaxTransfer) fail("no call moves {} bytes", count);
  return count;
}

// None where the call uses the descriptor's position.
std::optional<std::uint64_t> given_offset(const Value* value) {
  if (value == nullptr || value->has("NULL") || value->has("-1")) return std::nullopt;
  return (value->items.empty() ? *value : value->items.front()).count();
}

// Where a transfer of `count` bytes begins; moves the position past it if that is used.
std::uint64_t advance(const Step& step, OpenFile& file, const Value* offset, std::uint64_t count) {
  if (const auto given = given_offset(offset)) return *given;
  step.world.directory.touch({Touch::Kind::kPosition, file.number, {}, true});
  if (file.position > trace::kMaxFileSize) fail("its position passes the limit of a file's size");
  return std::exchange(file.position, file.position + count);
}

std::string written_bytes(const Value& data, std::uint64_t count) {
  std::string bytes = data.bytes.value_or("");
  for (const Value& vector : data.items) {
    const Value* base = vector.find("iov_base");
    const Value* length = vector.find("iov_len");
    if (base == nullptr || length == nullptr) break;
    bytes += base->bytes.value_or("");
    if (base->bytes.value_or("").size() < length->count()) break;
  }
  if (bytes.size() < count) {
    fail(
        "its data is cut off: the log holds {} of its {} bytes; use `strace -f -y -xx -s {} -o "
        "LOG`",
        bytes.size(), count, std::max<std::uint64_t>(65536, std::bit_ceil(count)));
  }
  bytes.resize(count);
  return bytes;
}

void write_bytes(const Step& step, OpenFile& file, InodeId inode, std::string_view bytes) {
  Directory& directory = step.world.directory;
  const bool copies = step.call.op() == Op::kCopy;
  const Value* offset = step.call.find(copies ? Arg::kNewOffsetAt : Arg::kOffset);
  const int flags = step.call.numbers({Arg::kFlags}).integer(Arg::kFlags);
  std::uint64_t begin = 0;
  if (tracer::appends(file.flags, flags)) {
    begin = directory.size(inode);
    directory.touch({Touch::Kind::kBytes, index_of(inode), {}, true});
    if (!given_offset(offset)) file.position = begin + bytes.size();
  } else {
    begin = advance(step, file, offset, bytes.size());
  }
  if (begin > trace::kMaxFileSize) fail("its offset passes the limit of a file's size");
  const trace::Write write{inode, begin, directory.trace().payloads->add(bytes),
                           (flags & tracer::kAtomicWrite) != 0};
  step.emit(write);
  if (const auto sync = directory.sync_after(write, file.flags, flags)) step.emit(*sync);
}

// `fetch` gets the bytes, and is called only if they matter.
template <typename Fetch>
void deliver(const Step& step, const Fetch& fetch) {
  OpenFile* file = step.file(step.call.op() == Op::kCopy ? Arg::kNewFd : Arg::kFd);
  if (file == nullptr || transferred(step) == 0) return;
  if (file->place.is_stdout) step.world.directory.print(step.world.directory.origin(), fetch());
  if (const auto inode = regular_file(step, file)) write_bytes(step, *file, *inode, fetch());
}

void sync_mappings(const Step& step, int error) {
  const tracer::Invocation args = step.call.numbers({Arg::kAddress, Arg::kLength, Arg::kFlags});
  if ((args[Arg::kFlags] & MS_SYNC) == 0) return;
  const auto pages = addresses(tracer::whole_pages(args, kPageSize));
  for (auto [at, end] = step.task.mappings->equal_range(pages); at != end; ++at) {
    const auto part = at->first & pages;
    const auto [file, shift] = at->second;
    const Range range{part.lower() + shift, part.upper() + shift};
    step.emit(trace::Sync{SyncKind::kMsync, file, range, step.began, error});
  }
}

[[noreturn]] void refuse_mismatch(const Step& step, InodeId file, std::string_view what) {
  fail(
      "it shows {} of {} than --before and the calls so far give; is --before the directory as it "
      "was when the program started, and did nothing else change it?",
      what, step.world.directory.tree().path(file));
}

}  // namespace

void apply_write(const Step& step) {
  deliver(step, [&] { return written_bytes(step.call[Arg::kBuffer], transferred(step)); });
}

void apply_copy(const Step& step) {
  Directory& directory = step.world.directory;
  OpenFile* source = step.known_file().get();
  const std::optional<InodeId> from = regular_file(step, source);
  const std::uint64_t count = transferred(step);
  const std::uint64_t begin =
      from ? advance(step, *source, step.call.find(Arg::kOffsetAt), count) : 0;
  deliver(step, [&] {
    if (!from) {
      fail("it copies from {}, whose bytes the log does not show; use `walcrash record`",
           step.call[Arg::kFd].path.value_or("a descriptor"));
    }
    if (begin + count > directory.size(*from)) refuse_mismatch(step, *from, "more bytes");
    directory.touch({Touch::Kind::kBytes, index_of(*from), {begin, begin + count}, false});
    return directory.read(*from, begin, count);
  });
}

void apply_truncate(const Step& step) {
  const Resolved found = step.first();
  step.require_existing(found);
  if (!found.place.inode) return;
  step.emit(trace::Truncate{*found.place.inode, step.call[Arg::kLength].count()});
}

void apply_fallocate(const Step& step) {
  const std::optional<InodeId> inode = regular_file(step, step.file());
  if (!inode) return;
  const auto allocation =
      tracer::allocation_of(step.call.numbers({Arg::kFlags, Arg::kOffset, Arg::kLength}), *inode);
  if (!allocation) fail("{} is not modelled", step.call[Arg::kFlags].text);
  step.emit(*allocation);
}

void apply_sync(const Step& step) {
  const LoggedCall& call = step.call;
  const auto error = static_cast<int>(trace::parse_errno(call.error).value_or(0));
  if (!call.result && (error == 0 || !tracer::is_write_error(error))) return;
  if (call.op() == Op::kMsync) return sync_mappings(step, error);
  std::optional<InodeId> inode = trace::Roots::kFirst;
  if (call.form->position(Arg::kFd))
    inode = step.file() == nullptr ? std::nullopt : step.file()->place.inode;
  if (!inode && call.op() == Op::kSyncfs) {
    fail("the log does not show whether {} is on the directory's filesystem; use `walcrash record`",
         call[Arg::kFd].path.value_or(""));
  }
  const trace::Roots& roots = step.world.directory.trace().roots;
  const auto sync = inode
                        ? tracer::sync_of(call.numbers({Arg::kOffset, Arg::kLength}), *inode, roots)
                        : std::nullopt;
  if (sync) step.emit(trace::Sync{sync->kind, sync->inode, sync->range, step.began, error});
}

// What the program read is the log's only evidence of the starting contents.
void apply_read(const Step& step) {
  OpenFile* file = step.known_file().get();
  const std::optional<InodeId> inode = regular_file(step, file);
  if (!inode) return;
  const Directory& directory = step.world.directory;
  const std::uint64_t count = transferred(step);
  const std::uint64_t begin = advance(step, *file, step.call.find(Arg::kOffset), count);
  const Value* data = step.call.find(Arg::kBuffer);
  if (!step.quiet || count == 0 || data == nullptr || !data->bytes) return;
  if (begin + count > directory.size(*inode) ||
      directory.read(*inode, begin, data->bytes->size()) != *data->bytes) {
    refuse_mismatch(step, *inode, "other bytes");
  }
}

void apply_seek(const Step& step) {
  OpenFile* file = step.known_file().get();
  if (!regular_file(step, file)) return;
  step.world.directory.touch({Touch::Kind::kPosition, file->number, {}, true});
  file->position = step.result().count();
}

void apply_stat(const Step& step) {
  const std::optional<InodeId> inode = regular_file(step, step.known_file().get());
  const Value* path = step.call.find(Arg::kPath);
  if (!inode || !step.quiet || (path != nullptr && path->bytes != "")) return;
  const Value* status = step.call.find(Arg::kBuffer);
  const Value* size = status == nullptr ? nullptr : status->find("st_size");
  if (size != nullptr && size->count() != step.world.directory.size(*inode)) {
    refuse_mismatch(step, *inode, "another size");
  }
}

}  // namespace walcrash::import
