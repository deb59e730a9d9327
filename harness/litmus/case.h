// A workload, with what is claimed of its crashes (a litmus test) and what was seen of them on real
// filesystems (an observation). docs/litmus.md describes the files.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/litmus/operation.h"

namespace walcrash::litmus {

// `f` (it exists), `!f` (it does not), or `f=A*100` (it is exactly this).
struct Condition {
  std::string path;
  bool exists = true;
  std::optional<Node> node;
};

struct Claim {
  std::string question;
  bool always = false;  // at every moment; otherwise once the last op has returned
  // A crash state must meet all the conditions of one of these.
  std::vector<std::vector<Condition>> outcomes;
  // The models under which the claim is expected to hold, and to fail.
  std::vector<std::string> yes;
  std::vector<std::string> no;

  std::optional<bool> expected(const std::string& model) const;
};

// Those on which states are seen. Each has a model of its name.
constexpr std::array<std::string_view, 6> kFilesystems{
    "ext4", "ext4-journal", "ext4-writeback", "ext4-fast-commit", "xfs", "btrfs"};

// For each n from `first` to `last`, a crash left `tree` when n ops had returned, the next may have
// been in flight, and no later one had begun.
struct Sighting {
  std::string filesystem;
  std::size_t first = 0;
  std::size_t last = 0;
  Listing tree;

  bool operator==(const Sighting&) const = default;
};

struct Case {
  std::string name;
  Program workload;  // every op of it succeeds
  std::optional<Claim> claim;
  std::vector<Sighting> sightings;
};

// At least one case. Errors give `source` and the line. A first case without a name has the stem of
// `source`.
std::vector<Case> parse_cases(std::string_view text, const std::string& source);

// Its name, workload and sightings, as parse_cases reads them.
std::string observation_text(const Case& observed);

// Those of corpora/litmus.
std::vector<Case> builtin_litmus_tests();
// Each is a built-in test's name, or a file.
std::vector<Case> load_cases(const std::vector<std::string>& names_or_paths);

}  // namespace walcrash::litmus
