#include <algorithm>

#include "oracle/changes.h"
#include "oracle/random.h"
#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/trace/describe.h"
#include "walcrash/trace/tree.h"

namespace walcrash::oracle {
namespace {

using namespace trace;  // NOLINT(google-build-using-namespace): this file builds nothing else

class Generator {
 public:
  explicit Generator(Choices start) : trace_(starting_directory(start)), tree_(trace_) {}

  void add(Choices choices) {
    switch (choices.below(20)) {
      case 0:
      case 1:
      case 2:
      case 3: write(choices); break;
      case 4:
      case 5:
      case 6:
      case 7: sync(choices); break;
      case 8:
      case 9: create(choices); break;
      case 10:
      case 11:
      case 12: rename(choices); break;
      case 13: link(choices); break;
      case 14: unlink(choices); break;
      case 15: emit(Truncate{file(choices), offset(choices)}); break;
      case 16: allocate(choices); break;
      case 17: chmod(choices); break;
      default: promise(choices);
    }
  }

  const Trace& trace() const { return trace_; }

 private:
  // The ends differ from the middle, so that a shifted copy shows.
  static Blob data(Trace& trace, char letter, std::size_t size) {
    std::string bytes(size, letter);
    if (letter != '\0') bytes.front() = bytes.back() = static_cast<char>(letter - 'a' + 'A');
    return trace.payloads->add(bytes);
  }

  static Trace starting_directory(Choices& choices) {
    Trace trace;
    const auto name = [&](InodeId directory, std::string_view text, InodeId inode) {
      trace.inodes[directory].entries[trace.names.intern(text)] = inode;
      trace.roots.put(inode, trace.roots.holding(directory));
    };
    for (const char* text : {"a", "b", "c", "d"}) trace.names.intern(text);
    // It shares the last byte with a choice of one in two, which does not bear on it.
    Choices layout = choices;
    layout.take(kBytesPerEvent - 1);
    const bool two = layout.one_in(3);
    InodeId other = Roots::kFirst;
    if (two) {
      other = trace.inodes.add({.type = FileType::kDirectory});
      trace.roots.put(other, other);
      trace.recording = {.directory = "/data", .others = {{"/log", "../log"}}};
    }
    const InodeId sub = trace.inodes.add({.type = FileType::kDirectory});
    name(Roots::kFirst, "d", sub);
    const InodeId first_file = trace.inodes.next_id();
    for (const std::string_view text : {"a", "b"}) {
      Inode file{.size = choices.among<std::uint64_t>({0, 10, 600, 4096, 4200, 8192})};
      const std::uint64_t hole = choices.among<std::uint64_t>({0, 0, 0, 512, 4096, 8192});
      if (hole < file.size) file.extents.push_back({hole, data(trace, 'z', file.size - hole)});
      const InodeId directory = choices.one_in(4) ? sub : Roots::kFirst;
      name(two && text == "b" ? other : directory, text, trace.inodes.add(file));
    }
    if (choices.one_in(4)) name(sub, "c", first_file);
    if (choices.one_in(2))
      name(Roots::kFirst, "c", trace.inodes.add({.type = FileType::kDirectory}));
    return trace;
  }

  void emit(const Action& action) {
    tree_.apply(action);
    trace_.events.add({.action = action});
  }

  bool is(InodeId inode, FileType type) const { return trace_.inodes[inode].type == type; }
  bool named(InodeId inode) const {
    return trace_.roots.contains(inode) || !tree_.node(inode).names.empty();
  }

  // Newest first. A file may have lost its names: a descriptor outlives them.
  std::vector<InodeId> all(FileType type) const {
    std::vector<InodeId> found;
    for (std::size_t i = trace_.inodes.size(); i-- > 0;) {
      const auto inode = id_at<InodeId>(i);
      if (is(inode, type) && (type == FileType::kFile || named(inode))) found.push_back(inode);
    }
    return found;
  }

  // Mostly the last one again, since rules show where calls meet.
  InodeId file(Choices& choices) {
    const std::vector<InodeId> files = all(FileType::kFile);
    const std::size_t index = choices.below(3 * files.size());
    if (index < files.size()) last_file_ = files[index];
    return last_file_;
  }

  Entry place(Choices& choices) const {
    const std::vector<InodeId> directories = all(FileType::kDirectory);
    const std::size_t index = choices.below(directories.size() + 2);
    return {index < directories.size() ? directories[index] : Roots::kFirst,
            id_at<NameId>(1 + choices.below(4))};
  }

  std::optional<Entry> taken_place(Choices& choices) const {
    std::vector<Entry> entries;
    for (const InodeId directory : all(FileType::kDirectory)) {
      for (const auto& entry : tree_.node(directory).entries) {
        entries.push_back({directory, entry.first});
      }
    }
    if (entries.empty()) return std::nullopt;
    return choices.pick(entries);
  }

  static std::uint64_t offset(Choices& choices) {
    return choices.among<std::uint64_t>({0, 0, 3, 500, 512, 1020, 4090, 4096, 4200, 8190, 9000});
  }

  static std::uint64_t length(Choices& choices) {
    return choices.among<std::uint64_t>({1, 8, 8, 30, 30, 96, 512, 600, 4096, 4200});
  }

  void write(Choices& choices) {
    const InodeId inode = file(choices);
    const std::uint64_t begin = choices.one_in(3) ? tree_.node(inode).size : offset(choices);
    const std::uint64_t size = length(choices);
    // Repeated values matter to a search that remembers answers by value.
    const auto own = static_cast<char>('a' + (trace_.events.size() % 25));
    emit(Write{.inode = inode,
               .offset = begin,
               .data = data(trace_, choices.among({own, own, own, 'z', '\0'}), size),
               .atomic = trace_.events.size() % 4 == 3});
    if (!choices.one_in(5)) return;
    emit(Sync{choices.among({SyncKind::kDsyncWrite, SyncKind::kSyncWrite}), inode,
              Range{begin, begin + size}, trace_.events.next_id(), choices.one_in(8) ? EIO : 0});
  }

  void sync(Choices& choices) {
    Sync call{.kind =
                  choices.among({SyncKind::kFsync, SyncKind::kFsync, SyncKind::kFsync,
                                 SyncKind::kFsync, SyncKind::kFdatasync, SyncKind::kFdatasync,
                                 SyncKind::kMsync, SyncKind::kSyncfs, SyncKind::kSyncFileRange})};
    if (call.kind == SyncKind::kMsync || call.kind == SyncKind::kSyncFileRange) {
      call.inode = file(choices);
      call.range.begin = 4096 * choices.below(2);
      call.range.end = call.range.begin + (4096 * (1 + choices.below(2)));
    } else if (call.kind != SyncKind::kSyncfs) {
      call.inode = choices.one_in(2) ? choices.pick(all(FileType::kDirectory)) : file(choices);
    } else {
      call.inode = trace_.roots.holding(last_file_);
    }
    const std::size_t overlap = choices.among<std::size_t>({0, 0, 0, 0, 1, 3});
    call.began = id_at<EventId>(trace_.events.size() - std::min(overlap, trace_.events.size()));
    if (choices.one_in(6)) call.error = EIO;
    emit(call);
  }

  void create(Choices& choices) {
    const Entry entry = place(choices);
    Inode inode{.type = choices.among({FileType::kFile, FileType::kFile, FileType::kFile,
                                       FileType::kDirectory, FileType::kSymlink})};
    if (inode.type == FileType::kSymlink) inode.target = "a";
    const bool is_file = inode.type == FileType::kFile;
    if (tree_.lookup(entry) && !is_file) return;
    const InodeId made = trace_.inodes.add(inode);
    trace_.roots.put(made, trace_.roots.holding(entry.directory));
    if (is_file) last_file_ = made;
    // A file whose name is taken stays without one, as with O_TMPFILE.
    if (!tree_.lookup(entry)) emit(Create{entry, made});
  }

  void link(Choices& choices) {
    const Entry entry = place(choices);
    const InodeId inode = file(choices);
    const bool deleted = !named(inode) && tree_.node(inode).last_name;
    if (!tree_.lookup(entry) && !deleted && share_filesystem(trace_, inode, entry.directory))
      emit(Link{entry, inode});
  }

  void unlink(Choices& choices) {
    const std::optional<Entry> entry = taken_place(choices);
    if (entry && tree_.node(tree_.lookup(*entry).value()).entries.empty()) emit(Unlink{*entry});
  }

  bool inside(InodeId directory, InodeId ancestor) const {
    while (directory != ancestor && !trace_.roots.contains(directory)) {
      directory = tree_.node(directory).names.front().directory;
    }
    return directory == ancestor;
  }

  void rename(Choices& choices) {
    const std::optional<Entry> from = taken_place(choices);
    if (!from) return;
    const Entry to = place(choices);
    const InodeId moved = tree_.lookup(*from).value();
    const std::optional<InodeId> replaced = tree_.lookup(to);
    if (!share_filesystem(trace_, moved, to.directory)) return;
    if (moved == replaced || inside(to.directory, moved)) return;
    if (replaced && inside(from->directory, *replaced)) return;
    const bool exchange =
        replaced && (choices.one_in(5) || !tree_.node(*replaced).entries.empty() ||
                     is(moved, FileType::kDirectory) != is(*replaced, FileType::kDirectory));
    emit(Rename{*from, to, exchange});
  }

  void allocate(Choices& choices) {
    const InodeId inode = file(choices);
    const std::uint64_t begin = offset(choices);
    emit(Allocate{inode, {begin, begin + length(choices)}, choices.one_in(2), choices.one_in(2)});
  }

  void chmod(Choices& choices) {
    const InodeId inode = choices.one_in(4) ? place(choices).directory : file(choices);
    emit(SetPermissions{inode, {choices.among({0600U, 0644U, 0755U}), choices.among({0U, 1U})}});
  }

  void promise(Choices& choices) {
    const std::size_t kind = choices.below(8);
    if (kind == 7) {
      emit(Injected{});
    } else if (kind >= 5 && !exited_) {
      exited_ = true;
      emit(Exit{});
    } else {
      emit(Mark{trace_.payloads->add(kind % 2 == 0 ? "even" : "odd")});
    }
  }

  Trace trace_;
  Tree tree_;
  InodeId last_file_ = id_at<InodeId>(trace_.roots.size() + 1);
  bool exited_ = false;
};

}  // namespace

Trace random_trace(Choices& choices, std::size_t events) {
  Generator generator(choices.take(kBytesPerEvent));
  while (!choices.exhausted() && generator.trace().events.size() < events) {
    generator.add(choices.take(kBytesPerEvent));
  }
  return generator.trace();
}

std::string describe(const Trace& trace) {
  std::string text;
  Tree tree(trace);
  for (std::size_t i = 1; i < trace.inodes.size(); ++i) {
    const auto id = id_at<InodeId>(i);
    const Inode& inode = trace.inodes[id];
    if (tree.node(id).names.empty()) continue;
    text += fmt::format("  inode {} is {}", i, tree.path(id));
    if (inode.type == FileType::kFile) {
      text += fmt::format(": {} bytes, data from {}", inode.size,
                          inode.extents.empty() ? inode.size : inode.extents.front().offset);
    }
    text += '\n';
  }
  for (std::size_t number = 1; const Event& event : trace.events) {
    text += fmt::format("  {}: {}", number++, trace::describe(trace, tree, event).text);
    if (const auto* sync = std::get_if<Sync>(&event.action)) {
      text += fmt::format(", begun after {}", index_of(sync->began));
    } else if (const auto* allocate = std::get_if<Allocate>(&event.action)) {
      text += allocate->grows ? "" : ", keeping the size";
    }
    text += '\n';
    tree.apply(event.action);
  }
  return text;
}

}  // namespace walcrash::oracle
