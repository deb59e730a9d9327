// The rung `edges`: for each effect, the largest state without it and the smallest with it.
//
// A fact is that an effect is on disk or is not, or that a promise was made or was not. Over the
// whole trace, the allowed states are closed under union and intersection. So facts with one "not"
// among them hold, if they hold anywhere, in the largest state without that effect: at the last
// point before it is forced, with only it and what needs it lost. Facts with one "is" hold in the
// smallest state with that effect: at the first point after it, with only what is forced and what
// it needs kept. If that one fact is a promise, or there is none, the state is one of `plug`. And
// of three facts, one sign occurs at most once.
//
// Block reuse breaks the closure, since it alone lets an effect need later ones: losing one of
// those takes more with it at a later point. They are therefore lost at every point.
#pragma once

#include <vector>

#include "walcrash/base/parallel.h"
#include "walcrash/search/order/order.h"
#include "walcrash/search/order/sharding.h"

namespace walcrash::search {

// The first batch is the states of `plug` again, to see what the checks read in them. An effect
// that those reads leave free needs no try, for flipping it changes no answer. The second batch
// flips each of the others, spread over the trace.
class EdgesOrder : public Order {
 public:
  EdgesOrder(const sim::Effects& effects, const RootClasses& roots, const Sharding& sharding,
             unsigned workers);

  std::size_t next_batch() override;
  std::optional<ClassPath> at(std::size_t position) const override;
  void learn(Tried&& tried) override;
  unsigned rank(std::size_t position) const override;
  double share(std::size_t done) const override;
  bool likeliest_first() const override { return batches_ > 1; }

 private:
  struct Flip {
    unsigned rank = 0;
    std::uint32_t point = 0;
    std::uint32_t check = 0;
    sim::Fate default_fate = sim::Fate::kKept;
    sim::EffectId effect{};

    auto operator<=>(const Flip&) const = default;
  };

  struct alignas(kCacheLine) WorkerOutput {
    std::vector<Flip> flips;
  };

  bool is_flipped_at(const ClassPath& root, sim::EffectId id) const;
  bool is_spread(const ClassPath& root) const;

  const sim::Effects* effects_;
  const RootClasses* roots_;
  const Sharding* sharding_;
  std::vector<std::uint32_t> flips_by_point_;  // at most, whatever is read
  unsigned batches_ = 0;
  std::vector<WorkerOutput> outputs_;
  std::vector<Flip> flips_;
};

}  // namespace walcrash::search
