// Shows the member of a class as a directory, and turns reads into probes.
#pragma once

#include "walcrash/sim/state/prober.h"
#include "walcrash/sim/state/read_log.h"
#include "walcrash/sim/view.h"

namespace walcrash::sim {

class MemberView : public View {
 public:
  // Without a log it notes nothing, and is its own `unnoted()`.
  MemberView(const StateClass& state_class, const Prober& prober, ReadLog* log, View* unnoted);

  const trace::Trace& trace() const override { return effects_->trace(); }
  std::optional<InodeId> lookup(InodeId directory, std::string_view name) override;
  std::vector<Child> list(InodeId directory) override;
  std::uint64_t size(InodeId file) override;
  std::uint64_t available(InodeId file, Range range) override;
  std::size_t read(InodeId file, std::uint64_t offset, std::span<char> out) override;
  void touch(InodeId file, Range range) override;
  trace::Permissions permissions(InodeId inode) override;
  std::uint32_t link_count(InodeId inode) override;
  std::span<const std::string> marks() override;
  bool exited() override;
  void touch_everything() override;
  View& unnoted() override { return unnoted_ != nullptr ? *unnoted_ : *this; }
  std::vector<Range> data_ranges(InodeId file) override;
  std::shared_ptr<const StateKey> key() override;
  std::optional<std::vector<Difference>> differences(const StateKey& other) override;

  // Notes which blocks of the range are holes.
  void touch_mapping(InodeId file, Range range) { note_blocks(Probe::Kind::kMapped, file, range); }

 private:
  const Catalog::Changes& changes(InodeId inode) const { return effects_->catalog->inodes[inode]; }
  void note(const Probe& probe);
  void note_entry(Probe::Kind kind, trace::Entry entry, InodeId inode = {});
  void note_blocks(Probe::Kind kind, InodeId file, Range range);
  std::uint32_t count_names(InodeId inode, std::vector<InodeId>& below);

  const StateClass* state_class_;
  const Prober* prober_;
  const Effects* effects_;
  ReadLog* log_;
  View* unnoted_;
};

// A class of states with all that it takes to show its member to a checker.
struct State {
  explicit State(EffectsPtr effects) : state_class(std::move(effects)) {}

  StateClass state_class;
  Prober prober{state_class};
  ReadLog log;
  MemberView unnoted{state_class, prober, nullptr, nullptr};
  MemberView view{state_class, prober, &log, &unnoted};
};

}  // namespace walcrash::sim
