#include "walcrash/cli/shard.h"

#include <sys/stat.h>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"

namespace walcrash::cli {
namespace {

constexpr std::uint64_t kMostShards = 100000;

result::Shard parse_shard(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::uint64_t index = parse_number(parts.front()).value_or(0);
  const std::uint64_t count = parse_number(parts.back()).value_or(0);
  if (parts.size() != 2 || index < 1 || index > count || count > kMostShards) {
    fail("'{}' is not I/N, with I from 1 to N and N up to {}, as in 2/4", text, kMostShards);
  }
  return {static_cast<unsigned>(index), static_cast<unsigned>(count)};
}

// Each machine may keep a suite, a script or a model in another place, so it is the content that
// counts.
std::string meaning(const CLI::Option* option, const std::string& value) {
  struct stat status{};
  const bool names_file = (option->get_name() == "FILE" || value_name(option) == "FILE" ||
                           value_name(option) == "MODEL") &&
                          ::stat(value.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  return names_file ? read_file(value) : value;
}

}  // namespace

CLI::Option* add_shard_option(Verb& verb, std::string_view help,
                              std::optional<result::Shard>& shard) {
  return verb.parsed_option("--shard", "I/N", fmt::format("{}, for `walcrash merge`", help),
                            [&shard](const std::string& text) { shard = parse_shard(text); });
}

ScenarioShard::ScenarioShard(Verb& verb) : verb_(verb.get_name()), options_(verb.get_options()) {
  add_shard_option(verb, "Do only the Ith of every N scenarios", shard_);
}

std::uint64_t ScenarioShard::work(std::string_view input) const {
  std::uint64_t digest = hash_bytes(input, hash_bytes(verb_));
  for (const CLI::Option* option : options_) {
    const std::string name = option->get_name();
    if (name == "--jobs" || name == "--time-limit" || name == "--corpus" || name == "--keep")
      continue;
    for (const std::string& value : option->results()) {
      digest = hash_bytes(meaning(option, value), hash_bytes(name, digest));
    }
  }
  return digest;
}

}  // namespace walcrash::cli
