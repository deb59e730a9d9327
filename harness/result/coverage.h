// How much of the crash states a search covered, and the verdict that follows from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace walcrash::result {

// The rungs of the ladder. Each holds the states of those before it.
enum class Rung : std::uint8_t {
  kNone,
  kPlug,   // at each crash point: all that is in flight lost, and none of it lost
  kEdges,  // for each effect: the largest state without it, and the smallest with it
  kAll,
};

// "none", "plug", "edges" or "all".
std::string_view rung_name(Rung rung);
std::optional<Rung> rung_named(std::string_view name);

// From best to worst.
enum class Verdict : std::uint8_t {
  kProved,   // every state passes
  kCovered,  // every state of a rung below `all` passes, and no more was asked for
  kBounded,
  kViolation,
};

std::string_view verdict_name(Verdict verdict);
int exit_code(Verdict verdict);

// A reason why a result is bounded.
struct Limit {
  enum class Kind : std::uint8_t {
    kSearch,  // the search ended early; the rungs that it did finish keep their promise
    kGap,     // states that no rung reaches, such as those of a run that could not be recorded
    kShard,   // other shards have the rest
  };

  Kind kind = Kind::kGap;
  std::string text;  // one sentence

  bool operator==(const Limit&) const = default;
};

// The limit of every result of a shard.
Limit shard_limit();

}  // namespace walcrash::result
