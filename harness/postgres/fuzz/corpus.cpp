#include "walcrash/postgres/fuzz/corpus.h"

#include <algorithm>

#include <boost/filesystem/operations.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

constexpr std::string_view kReached = "-- reached: ";

void make_folders(const std::string& folder) {
  boost::system::error_code error;
  boost::filesystem::create_directories(folder, error);
  if (error) fail("cannot make {}: {}", folder, error.message());
}

std::string path_for(const std::string& folder, const FuzzInput& input) {
  return fmt::format("{}/{:012x}.sql", folder, hash_bytes(script_of(input)) >> 16U);
}

}  // namespace

Corpus::Corpus(std::string folder) : folder_(std::move(folder)) {
  make_folders(folder_);
  for (const std::string& name : list_directory(folder_)) {
    if (!name.ends_with(".sql")) continue;
    const std::string script = read_file(folder_ + "/" + name);
    const std::vector<std::string_view> lines = lines_of(script);
    if (lines.empty() || !lines.front().starts_with(kReached)) {
      fail("{}/{} is not an input that the fuzzer kept; give --corpus a folder of its own", folder_,
           name);
    }
    for (const std::string_view word : split(lines.front().substr(kReached.size()), ' ')) {
      reach_.emplace(word);
    }
    inputs_.push_back(input_in(script));
  }
}

bool Corpus::offer(const FuzzInput& input, const Reach& reach) {
  if (std::ranges::includes(reach_, reach)) return false;
  reach_.insert(reach.begin(), reach.end());
  inputs_.push_back(input);
  write_file(path_for(folder_, input), fmt::format("{}{}\n{}", kReached, fmt::join(reach, " "),
                                                   script_of(input, /*with_facts=*/true)));
  return true;
}

std::string Corpus::save(const std::string& kind, const FuzzInput& input) const {
  make_folders(folder_ + "/" + kind);
  std::string path = path_for(folder_ + "/" + kind, input);
  write_file(path, script_of(input));
  return path;
}

}  // namespace walcrash::postgres
