#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/wal/bench/mounts.h"

namespace walcrash::cli {

void add_bench(Verb& program) {
  Verb& verb = program.add_verb(
      "bench", "Time the built-in strategies on a disk, and name the fastest that is proved",
      "walcrash bench /var/lib/postgresql --json bench.json");
  auto& options = verb.keep<wal::BenchOptions>();
  auto& settings = verb.keep<scenario::Settings>();
  verb.option("DIR", "", "A directory on that disk; it is left as it was", options.directory)
      ->required();
  verb.option("--repeats", "N", "Tries of each timing (default: 5)", options.repeats)
      ->check(within(1, 1000));
  verb.option("--segment-size", "N", "Bytes of a created segment (default: 16777216)",
              options.segment_size)
      ->check(within(wal::kPageSize, wal::kMaxSegmentSize));
  verb.option("--segments", "N", "Segments to recycle (default: 1000)", options.segments)
      ->check(within(1, wal::kMaxSegments));
  add_option(verb, settings, "--model")
      ->description("The model for the verdicts (default: that of DIR's filesystem)");
  add_preemptions_option(verb, options.proofs);
  add_option(verb, settings, "--jobs");
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    {
      const ScratchDir can_write("bench", options.directory);
    }
    if (settings.models.size() > 1 || settings.models == std::vector<std::string>{"all"}) {
      fail("bench takes one --model: that of the filesystem under {}", options.directory);
    }
    const wal::Mount mount = wal::mount_of(options.directory);
    const model::Model model =
        model::load(settings.models.empty() ? wal::model_for(mount) : settings.models.front());
    options.proofs.search.jobs = settings.search.jobs;
    options.proofs.progress = outputs.progress();
    outputs.print(report::bench_heading(options, mount.type, model.name));
    return outputs.deliver(
        report::report_of(wal::bench(options, model), options, mount.type, model.name, style()));
  };
}

}  // namespace walcrash::cli
