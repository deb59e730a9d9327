// A filesystem in memory, which starts from a crash state and never changes that state.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "walcrash/sim/fake/fake_recorder.h"
#include "walcrash/sim/fake/fake_tree.h"
#include "walcrash/sim/fs.h"

namespace walcrash::sim {

// Use it as an Fs, from one thread at a time. It reads of `base` only what the answers depend on:
// what was wholly overwritten is no longer the state's. It does not follow symbolic links, and
// ignores permissions.
class FakeFs final : public Fs {
 public:
  // Without a `base` it starts empty. With a `recorder`, which must start from the same state, the
  // calls make a trace and meet faults. Both must outlive it.
  explicit FakeFs(View* base = nullptr, FakeRecorder* recorder = nullptr)
      : tree_(base), recorder_(recorder) {}

  // Whether a call has changed anything.
  bool changed() const { return changed_; }

 private:
  struct Descriptor {
    InodeId inode{};
    int flags = 0;
    std::string path;  // only while recording
  };

  Result open(std::string_view path, int flags, Where where) override;
  Result close(int fd) override;
  Result pread(int fd, std::span<char> out, std::uint64_t offset) override;
  Result pwrite(int fd, std::string_view data, std::uint64_t offset, Where where) override;
  Result pwritev(int fd, std::span<const std::string_view> pieces, std::uint64_t offset,
                 Where where) override;
  Result fallocate(int fd, std::uint64_t offset, std::uint64_t length, Where where) override;
  Result ftruncate(int fd, std::uint64_t size, Where where) override;
  Result fsync(int fd, Where where) override;
  Result fdatasync(int fd, Where where) override;
  Result mkdir(std::string_view path, Where where) override;
  Result rename(std::string_view from, std::string_view to, Where where) override;
  Result link(std::string_view from, std::string_view to, Where where) override;
  Result unlink(std::string_view path, Where where) override;
  Result access(std::string_view path) override;
  Result size(std::string_view path) override;
  Result link_count(std::string_view path) override;
  Result list(std::string_view path, std::vector<std::string>& names) override;
  void mark(std::string_view text, Where where) override;

  std::optional<Descriptor> descriptor(int fd) const;
  std::optional<Descriptor> writable(int fd) const;
  int open_error(const PathEnd& place, int flags) const;
  int rename_error(const PathEnd& source, const PathEnd& target, std::string_view from,
                   std::string_view to);
  int stat_error(const PathEnd& place) const;
  trace::Permit admit(trace::Family family, std::initializer_list<std::string_view> paths,
                      Where where, std::optional<trace::Claim> claim = {});
  trace::Entry entry(const PathEnd& place);
  void log_change(std::string_view call, const trace::Action& action, Where where);
  InodeId create(std::string_view call, const PathEnd& place, trace::FileType type, Where where);
  void truncate(std::string_view call, InodeId file, std::uint64_t size, Where where);
  Result write(std::string_view call, int fd, std::span<const std::string_view> pieces,
               std::uint64_t offset, Where where);
  Result sync(std::string_view call, trace::SyncKind kind, int fd, Where where);

  FakeTree tree_;
  FakeRecorder* recorder_;
  std::vector<std::optional<Descriptor>> descriptors_;
  bool changed_ = false;
};

}  // namespace walcrash::sim
