#include "walcrash/conform/confirm/recovered.h"

#include <fcntl.h>

#include <map>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/conform/confirm/replayer.h"
#include "walcrash/record/disk.h"

namespace walcrash::conform {
namespace {

class TreeReader {
 public:
  explicit TreeReader(const trace::Trace& original) {
    out_.recording = original.recording;
    out_.inodes.resize(original.roots.size());
    for (const trace::InodeId root : original.roots) out_.roots.put(root, root);
    for (const trace::Inode& inode : original.inodes) {
      if (!inode.leads_to.empty()) leads_to_[inode.target] = inode.leads_to;
    }
  }

  trace::Trace read(const Fd& top) && {
    for (std::size_t i = 0, roots = out_.inodes.size(); i < roots; ++i) {
      const auto root = id_at<trace::InodeId>(i);
      fill(root, open(top.get(), folder_of(root)), folder_of(root));
    }
    return std::move(out_);
  }

 private:
  static tracer::Handle open(int directory, const std::string& name) {
    tracer::Handle file = tracer::Handle::open(directory, name, false);
    if (!file) fail_errno("cannot open {}", name);
    return file;
  }

  void fill(trace::InodeId id, const tracer::Handle& file, const std::string& path) {
    trace::Inode inode = record::inode_of(file, out_.names, path);
    if (leads_to_.contains(inode.target)) inode.leads_to = leads_to_[inode.target];
    if (inode.type == trace::FileType::kFile) {
      const Fd reader = open_file(file.link(), O_RDONLY);
      inode.size = static_cast<std::uint64_t>(file.status.st_size);
      for (const trace::Range range : record::data_ranges(reader.get(), inode.size)) {
        std::string bytes(range.size(), '\0');
        read_at(reader.get(), range.begin, bytes, path);
        inode.extents.push_back({range.begin, out_.payloads->add(bytes)});
      }
    } else if (inode.type == trace::FileType::kDirectory) {
      for (const std::string& name : list_directory(AT_FDCWD, file.link(), path)) {
        const tracer::Handle child = open(file.fd.get(), name);
        const auto [known, is_new] = ids_.try_emplace(child.id(), out_.inodes.next_id());
        inode.entries[out_.names.intern(name)] = known->second;
        if (!is_new) continue;
        out_.roots.put(out_.inodes.add({}), out_.roots.holding(id));
        fill(known->second, child, record::child_path(path, name));
      }
    }
    out_.inodes[id] = std::move(inode);
  }

  trace::Trace out_;
  std::map<tracer::FileId, trace::InodeId> ids_;
  std::map<std::string, std::string> leads_to_;  // by a symlink's target
};

}  // namespace

trace::Trace read_recovered(const Fd& top, const trace::Trace& original, std::size_t events) {
  trace::Trace recovered = TreeReader(original).read(top);
  for (const trace::Event& event : std::span(original.events).first(events)) {
    if (const auto* mark = std::get_if<trace::Mark>(&event.action)) {
      recovered.add_event(
          {trace::Mark{recovered.payloads->add(original.payloads->text(mark->text))}});
    } else if (std::holds_alternative<trace::Exit>(event.action)) {
      recovered.add_event({trace::Exit{}});
    }
  }
  return recovered;
}

}  // namespace walcrash::conform
