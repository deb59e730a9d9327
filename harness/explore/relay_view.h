// The state after a second crash, as a view that also reads through to the first crash's state.
#pragma once

#include <optional>

#include "walcrash/base/id.h"
#include "walcrash/sim/view.h"

namespace walcrash::explore {

// For each inode of a recovery's trace, the inode of the first crash state that it started as.
using Origins = Table<sim::InodeId, std::optional<sim::InodeId>>;

// Each read of `second` is also made of `first`, where the inode was there already. The marks and
// the exit are the first run's.
class RelayView : public sim::View {
 public:
  RelayView(sim::View& second, sim::View& first, const Origins& origins, sim::View* unnoted)
      : second_(&second), first_(&first), origins_(&origins), unnoted_(unnoted) {}

  const trace::Trace& trace() const override { return second_->trace(); }
  std::optional<sim::InodeId> lookup(sim::InodeId directory, std::string_view name) override {
    if (const auto was = origin(directory)) first_->lookup(*was, name);
    return second_->lookup(directory, name);
  }
  std::vector<sim::Child> list(sim::InodeId directory) override {
    if (const auto was = origin(directory)) first_->list(*was);
    return second_->list(directory);
  }
  std::uint64_t size(sim::InodeId file) override { return available(file, {}); }
  std::uint64_t available(sim::InodeId file, sim::Range range) override {
    if (const auto was = origin(file)) first_->available(*was, range);
    return second_->available(file, range);
  }
  std::size_t read(sim::InodeId file, std::uint64_t offset, std::span<char> out) override {
    if (const auto was = origin(file)) first_->touch(*was, {offset, offset + out.size()});
    return second_->read(file, offset, out);
  }
  void touch(sim::InodeId file, sim::Range range) override {
    if (const auto was = origin(file)) first_->touch(*was, range);
    second_->touch(file, range);
  }
  trace::Permissions permissions(sim::InodeId inode) override {
    if (const auto was = origin(inode)) first_->permissions(*was);
    return second_->permissions(inode);
  }
  std::uint32_t link_count(sim::InodeId inode) override {
    if (const auto was = origin(inode)) first_->link_count(*was);
    return second_->link_count(inode);
  }
  std::span<const std::string> marks() override { return first_->marks(); }
  bool exited() override { return first_->exited(); }
  void touch_everything() override {
    first_->touch_everything();
    second_->touch_everything();
  }
  sim::View& unnoted() override { return unnoted_ != nullptr ? *unnoted_ : *this; }
  std::vector<sim::Range> data_ranges(sim::InodeId file) override {
    return second_->data_ranges(file);
  }
  std::shared_ptr<const sim::StateKey> key() override { return second_->key(); }
  std::optional<std::vector<sim::Difference>> differences(const sim::StateKey& other) override {
    return second_->differences(other);
  }

 private:
  // None in the unnoted view, which has nothing to relay.
  std::optional<sim::InodeId> origin(sim::InodeId inode) const {
    return unnoted_ != nullptr ? (*origins_)[inode] : std::nullopt;
  }

  sim::View* second_;
  sim::View* first_;
  const Origins* origins_;
  sim::View* unnoted_;
};

}  // namespace walcrash::explore
