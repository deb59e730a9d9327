#include "walcrash/base/file.h"
#include "walcrash/cli/verbs.h"

namespace walcrash::cli {

void add_conform(Verb& program) {
  Verb& verb = program.add_verb(
      "conform", "Crash a real filesystem, and report states that its model does not allow",
      "sudo walcrash conform --fs ext4");
  auto& request = verb.keep<conform::Request>();
  auto& save = verb.keep<std::string>();
  verb.arguments("CASE", "Litmus tests or files to run (default: all tests, and random workloads)",
                 request.cases);
  verb.option("--fs", "NAME",
              "ext4, ext4-journal, ext4-writeback, ext4-fast-commit, xfs, btrfs or all",
              request.filesystems)
      ->required();
  verb.option("--model", "MODEL",
              "A model's name, a model file, or 'all' (default: the filesystem's own)",
              request.models);
  verb.option("--random", "N", "How many random workloads to run (default: 20, or none with CASE)",
              request.random)
      ->check(within(0, 10000));
  verb.flag("--pairs", "Also run every pair of calls, with each kind of sync", request.pairs);
  verb.option("--seed", "N", "The seed of the first random workload (default: 1)", request.seed)
      ->check(within(0, std::uint64_t{1} << 62U));
  verb.option("--runs", "N",
              "Runs of each workload, amid different background activity (default: 2)",
              request.runs)
      ->check(within(1, 1000));
  verb.flag("--no-litmus", "Run only the random workloads", request.no_litmus);
  verb.output("--save", "FILE", "Write every state that was seen", save);
  verb.flag("--recorded", "Run nothing: judge the states that the CASE files hold; needs no root",
            request.recorded);
  auto& outputs = verb.keep<Outputs>(verb);
  verb.exclude("--recorded", {"--random", "--pairs", "--seed", "--runs", "--no-litmus"},
               "runs nothing");
  verb.exclude("--no-litmus", {"CASE"}, "runs only random workloads");
  verb.run = [&] {
    request.progress = outputs.progress();
    std::vector<conform::Trial> trials;
    const auto cases = conform::run_trials(request, [&](conform::Trial trial) {
      outputs.print(report::trial_text(trials.emplace_back(std::move(trial))));
    });
    if (!save.empty()) {
      std::string seen;
      for (const litmus::Case& one : cases) seen += litmus::observation_text(one) + "\n";
      write_file(save, seen);
    }
    return outputs.deliver(report::report_of(trials));
  };
}

}  // namespace walcrash::cli
