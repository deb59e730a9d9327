// Every class of every crash point, by its number of losses: the ordered search of the rung `all`.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "walcrash/base/parallel.h"
#include "walcrash/search/order/order.h"
#include "walcrash/search/order/sharding.h"

namespace walcrash::search {

// A level is the classes with one number of losses, and its splits make the next. A batch is a
// stretch of a level. All shards try the first levels, until one has enough classes to assign.
class ClassTreeOrder : public Order {
 public:
  ClassTreeOrder(const Plan& plan, const RootClasses& roots, const Sharding& sharding,
                 unsigned workers);

  // The batches from the next one on have at most this many classes.
  void limit_batches(std::size_t classes) { most_ = classes; }

  std::size_t next_batch() override;
  std::optional<ClassPath> at(std::size_t position) const override;
  void learn(Tried&& tried) override;
  unsigned rank(std::size_t /*position*/) const override { return losses_below(); }
  double share(std::size_t done) const override;  // of the level
  bool likeliest_first() const override { return false; }

  // The rest is for between batches.

  // Takes in what the last batch found, which `next_batch` does too.
  void collect();
  unsigned losses_below() const { return levels_.empty() ? finished_ : levels_.front().losses; }
  bool met_bound() const { return !beyond_bound_.empty(); }
  // A digest of the classes that were assigned to shards, or 0.
  std::uint64_t assignment() const { return assignment_; }
  // How many classes are known and not yet tried.
  std::size_t waiting() const;
  // One of them, or none if it needs no try.
  std::optional<ClassPath> waiting_class(std::size_t number) const;
  // How many of them lose an effect on each inode.
  std::map<sim::InodeId, std::uint64_t> waiting_by_inode(const sim::Effects& effects) const;

 private:
  // Splits whose parents lose the same, at whatever crash point, are a group: their classes mostly
  // share answers. So a group waits side by side, for one worker. Two would run the same states.
  struct Queued {
    std::pair<std::size_t, sim::EffectId> group;  // that of its parent's split, and the loss
    std::size_t parent = 0;                       // its number in the level above
    SplitPtr split;
    std::size_t end = 0;  // how many classes the splits up to this one hold
  };

  struct Level {
    unsigned losses = 0;
    std::vector<Queued> splits;  // none for the roots
    std::size_t size = 0;
    std::size_t next = 0;  // the first class that no batch has had
    bool is_assigned = false;
  };

  struct alignas(kCacheLine) WorkerOutput {
    std::vector<Queued> splits;
  };

  void push_level();
  void assign_if_enough(Level& level);
  static const Queued& split_of(const std::vector<Queued>& splits, std::size_t number);
  static ClassPath child_in(const std::vector<Queued>& splits, std::size_t number);
  std::optional<ClassPath> class_of(const Level& level, std::size_t number) const;

  const Plan* plan_;
  const RootClasses* roots_;
  const Sharding* sharding_;
  std::vector<Level> levels_;  // the batch is of the last; more than one only while depth first
  std::size_t begin_ = 0;      // of the batch in its level
  std::size_t most_;
  std::vector<WorkerOutput> outputs_;
  std::vector<Queued> found_;  // of the last level, for the one below it
  unsigned finished_ = 0;
  std::vector<Queued> beyond_bound_;  // some of the splits that Plan::bound left untried
  std::uint64_t assignment_ = 0;
};

}  // namespace walcrash::search
