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
    std::ranges::transform(files, std::back_inserter(reports), report::load_report);
    return outputs.deliver(report::report_of(merge_reports(std::move(reports)), style()));
  };
}

}  // namespace walcrash::cli
