// One end of the search: the classes that wait, all with the same number of departures.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "walcrash/base/parallel.h"
#include "walcrash/result/result.h"
#include "walcrash/search/classes.h"
#include "walcrash/search/context.h"

namespace walcrash::search {

class Frontier {
 public:
  // Called after each class, from its worker's thread. The choice is then narrowed to the states
  // that the answer holds for. It may throw OutOfTime.
  using Visit = std::function<void(const Class&, const sim::StateClass&)>;

  // With `lean` kept, a departure is a loss; with it lost, a survivor. `points` are indices.
  Frontier(SearchContext& inquiry, sim::Fate lean, std::vector<std::uint32_t> points);

  // Explores the classes that wait, and queues what is left of those that pass: a class split off
  // from a failing one only loses more. `bound` is the most departures that will be asked for.
  void advance(std::optional<unsigned> bound, const Visit& visit);
  // If enough classes wait, keeps only this shard's, and returns a digest of them all.
  std::optional<std::uint64_t> deal(result::Shard shard);
  // The failing classes since the last call, earliest crash point first. Also after OutOfTime.
  std::vector<Class> take_failures();

  std::size_t waiting() const;
  unsigned departures() const { return departures_; }
  std::uint64_t explored() const { return explored_.total(); }
  std::uint64_t explored_of_waiting() const { return explored() - explored_before_; }
  // Whether states were passed over: behind a coarse effect, past the bound, or as failures that
  // were too many to keep.
  bool skipped_states() const { return skipped_states_; }
  // The crash points at which classes wait.
  std::vector<std::uint32_t> open_points() const;
  // How many waiting classes depart on each inode.
  std::map<sim::InodeId, std::uint64_t> waiting_by_inode() const;

 private:
  using SplitPtr = std::shared_ptr<const Split>;

  // Splits whose parents depart alike, at whatever crash point, are kin: their classes mostly share
  // answers. So kin wait side by side, for one worker. Two would run the same states in step.
  struct Queued {
    SplitPtr split;
    std::size_t kin = 0;
    std::size_t end = 0;  // how many classes the splits up to this one hold
  };

  struct Found {
    std::pair<std::size_t, sim::EffectId> kin;  // that of its parent's split, and the departure
    std::size_t parent = 0;                     // the class's number
    SplitPtr split;
  };

  struct alignas(kCacheLine) Harvest {
    std::vector<Found> splits;
    std::vector<Class> failures;
    std::vector<sim::Probe> reads;
  };

  // With the kin of its split.
  std::pair<Class, std::size_t> waiting_class(std::size_t number) const;
  void queue_harvest();
  bool owns(const Class& which) const;
  SplitPtr explore(unsigned worker, const Class& which, const Visit& visit);
  void explore_below(unsigned worker, SplitPtr top, std::optional<unsigned> bound,
                     const Visit& visit);

  StripedCounter explored_;
  SearchContext* inquiry_;
  sim::Fate lean_;
  std::vector<std::uint32_t> points_;
  unsigned departures_ = 0;
  std::vector<Queued> queue_;
  std::optional<result::Shard> dealing_;
  std::vector<Harvest> harvests_;      // by worker
  std::uint64_t explored_before_ = 0;  // the classes that wait now
  std::atomic<bool> skipped_states_ = false;
};

}  // namespace walcrash::search
