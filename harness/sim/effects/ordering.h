// Applies a model's order and atomic rules to effects as they are issued.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "walcrash/sim/effects/subject.h"
#include "walcrash/trace/requests.h"

namespace walcrash::sim {

class Ordering {
 public:
  Ordering(const model::Model& model, Effects& effects, const trace::RequestOrder& requests);

  void issue(const Subject& subject);
  void end_call();

 private:
  // The effects that a later one must need, directly, to need all the earlier ones in its scope.
  struct Frontier {
    std::vector<EffectId> needed;
    std::vector<EffectId> unfinished;  // of requests: only those that start after them need these
  };

  struct Order {
    model::Order rule;
    std::unordered_map<InodeId, Frontier> frontiers;  // a scope that is no inode's uses the root's
  };

  struct Atomic {
    model::Atomic rule;
    std::map<std::uint64_t, std::vector<EffectId>> groups;  // of this call, by block
  };

  void order(Order& order, const Subject& subject);
  void order_cell(const model::Order& rule, EffectId id);
  void advance(const model::Order& rule, Frontier& frontier, EffectId id);

  Effects* effects_;
  const trace::RequestOrder* requests_;
  std::vector<Order> orders_;
  std::vector<Atomic> atomics_;
};

}  // namespace walcrash::sim
