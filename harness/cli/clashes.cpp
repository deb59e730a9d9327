#include "walcrash/cli/clashes.h"

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"

namespace walcrash::cli {
namespace {

bool may_name_a_file(const CLI::Option* option) {
  if (!option->nonpositional()) return option->get_name() != "WORKLOAD";
  const std::string value = value_name(option);
  return value == "FILE" || value == "TRACE" || value == "MODEL" || value == "BUILD";
}

bool would_replace(const std::string& output, const std::string& other, bool other_is_written) {
  namespace fs = boost::filesystem;
  boost::system::error_code error;
  // Streams are appended to.
  if (output.starts_with("/dev/std") || output.starts_with("/dev/fd/")) return false;
  if (fs::exists(output, error)) {
    return fs::is_regular_file(output, error) && fs::equivalent(output, other, error);
  }
  return other_is_written && fs::weakly_canonical(fs::absolute(output), error) ==
                                 fs::weakly_canonical(fs::absolute(other), error);
}

}  // namespace

std::optional<std::string> clash_of(const Verb& verb, const CLI::Option* output) {
  if (output->empty()) return std::nullopt;
  for (const CLI::Option* other : verb.get_options(may_name_a_file)) {
    for (const std::string& path : other->results()) {
      if (other == output || !would_replace(output->results().back(), path, verb.writes(other)))
        continue;
      return fmt::format("{} would overwrite {}, which is also {}; give it another name",
                         output->get_name(), path, other->get_name());
    }
  }
  return std::nullopt;
}

void refuse_clashes(const Verb& verb) {
  for (const CLI::Option* option : verb.get_options()) {
    if (const auto clash = verb.writes(option) ? clash_of(verb, option) : std::nullopt)
      fail("{}", *clash);
  }
}

}  // namespace walcrash::cli
