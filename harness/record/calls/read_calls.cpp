// Reads matter only after a sync has failed; see trace/cleaned_pages.h.
#include <fcntl.h>

#include "walcrash/base/error.h"
#include "walcrash/record/calls/held_call.h"

namespace walcrash::record {

void on_read(HeldCall& call) {
  trace::CleanedPages& cleaned = call.recorder().cleaned_pages;
  if (cleaned.empty()) return;
  const tracer::Descriptor source = call.descriptor(tracer::Arg::kFd);
  const std::optional<trace::InodeId> inode = call.writer().find(source.file);
  if (!inode) return;
  const tracer::Invocation& args = call.args();
  if (args.op() == tracer::Op::kCopy) return cleaned.read(*inode, {});
  const bool has_offset = args.has(tracer::Arg::kOffset) && args[tracer::Arg::kOffset] != ~0ULL;
  const std::uint64_t begin = has_offset ? args[tracer::Arg::kOffset] : source.position();
  trace::Range range{begin, begin};
  for (const iovec& buffer : call.tracee().buffers(args).value_or(std::vector<iovec>{})) {
    range.end += buffer.iov_len;
  }
  cleaned.read(*inode, range.within({0, static_cast<std::uint64_t>(source.file.status.st_size)}));
}

void give_up_pages(Recorder& recorder, const trace::Origin& origin, const trace::Sync& sync) {
  TraceWriter& writer = recorder.writer;
  const std::vector<trace::CleanedPages::Page> pages = recorder.cleaned_pages.give_up(sync);
  if (!recorder.options.evicts) return;
  writer.note(
      "When a sync failed, its pages were dropped from the cache, so that later reads gave what "
      "the disk had.");
  trace::Origin evicting = origin;
  evicting.call = writer.trace().names.intern("eviction");
  for (const auto& [file, offset, on_disk] : pages) {
    const std::string path = writer.tree().path(file);
    const trace::InodeId root = writer.trace().roots.holding(file);
    const std::size_t above =
        root == trace::Roots::kFirst ? 0 : writer.trace().recording.name_of(root).size() + 1;
    if (writer.tree().node(file).names.empty()) fail("{} has no name to evict its pages by", path);
    const Fd fd =
        open_file(writer.top(root).link() + "/" + path.substr(above), O_WRONLY | O_NOFOLLOW);
    write_at(fd.get(), offset, on_disk, path);
    if (on_disk.empty()) continue;
    writer.add(evicting, trace::Write{file, offset, writer.trace().payloads->add(on_disk)});
  }
}

}  // namespace walcrash::record
