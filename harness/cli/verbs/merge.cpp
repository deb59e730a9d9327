#include "walcrash/base/file.h"
#include "walcrash/cli/verbs.h"

namespace walcrash::cli {

void add_merge(Verb& program) {
  Verb& verb = program.add_verb("merge", "Give the verdict of all the shards that --shard made",
                                "walcrash merge shard-*.json --json all.json");
  auto& files = verb.keep<std::vector<std::string>>();
  verb.arguments("REPORT", "The --json file of each shard", files)->required();
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    constexpr std::size_t kLargestReport = std::size_t{64} << 20U;
    std::vector<result::ShardReport> reports;
    for (const std::string& file : files)
      reports.push_back(report::parse_report(read_file(file, kLargestReport), file));
    return outputs.deliver(report::report_of(merge_reports(std::move(reports)), style()));
  };
}

}  // namespace walcrash::cli
