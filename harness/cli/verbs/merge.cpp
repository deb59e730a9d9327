#include <boost/filesystem/operations.hpp>

#include "walcrash/cli/verbs.h"

namespace walcrash::cli {

void add_merge(Verb& program) {
  Verb& verb = program.add_verb("merge", "Give the verdict of all the shards that --shard made",
                                "walcrash merge shard-*.json --json all.json");
  auto& files = verb.keep<std::vector<std::string>>();
  verb.arguments("REPORT", "The --json file of each shard", files)->required();
  auto& outputs = verb.keep<Outputs>(verb);
  // Its report is no shard's, so one at --json is an input that a glob has put there.
  verb.on_chosen = nullptr;
  verb.run = [&] {
    std::vector<result::ShardReport> reports;
    std::vector<std::string> dead;  // a shard that has died leaves no report, or an empty one
    for (const std::string& file : files) {
      boost::system::error_code missing;
      if (boost::filesystem::exists(file, missing) &&
          (!boost::filesystem::is_regular_file(file, missing) ||
           !boost::filesystem::is_empty(file, missing))) {
        reports.push_back(report::load_report(file));
      } else {
        dead.push_back(file);
      }
    }
    const std::optional<result::Merged> merged =
        reports.empty() ? std::nullopt : std::optional(merge_reports(std::move(reports)));
    // Unless it is a missing shard's, such a file is a mistake.
    if (!dead.empty() && !(merged && merged->missing)) report::load_report(dead.front());
    return outputs.deliver(report::report_of(merged.value(), style()));
  };
}

}  // namespace walcrash::cli
