#include "walcrash/result/coverage.h"

#include <algorithm>
#include <array>

namespace walcrash::result {
namespace {

constexpr std::array<std::string_view, 4> kRungNames{"none", "plug", "edges", "all"};

}  // namespace

std::string_view rung_name(Rung rung) {
  return kRungNames.at(static_cast<std::size_t>(rung));
}

std::optional<Rung> rung_named(std::string_view name) {
  const auto* found = std::ranges::find(kRungNames, name);
  if (found == kRungNames.end()) return std::nullopt;
  return static_cast<Rung>(found - kRungNames.begin());
}

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames{"proved", "covered", "bounded", "violation"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

int exit_code(Verdict verdict) {
  constexpr std::array kCodes{0, 0, 3, 1};
  return kCodes.at(static_cast<std::size_t>(verdict));
}

Limit shard_limit() {
  return {Limit::Kind::kShard,
          "This is one shard of the search; `walcrash merge` gives the verdict of all."};
}

}  // namespace walcrash::result
