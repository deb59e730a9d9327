#include "walcrash/base/error.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {

void add_confirm(Verb& program) {
  Verb& verb = program.add_verb(
      "confirm", "Replay a trace on a real filesystem, and crash it toward a finding's state",
      "sudo walcrash confirm replace.trace --fs ext4 --observe 'cat f'");
  auto& settings = verb.keep<scenario::Settings>();
  auto& fingerprint = verb.keep<std::string>();
  const auto& path =
      verb.argument("TRACE", "A file from `walcrash record`, or one that a report names");
  verb.parsed_option(
          "--fs", "NAME", "ext4, ext4-journal, ext4-writeback, ext4-fast-commit, xfs or btrfs",
          [&](const std::string& name) { settings.confirm = conform::filesystem_named(name); })
      ->required();
  verb.option("--finding,--fingerprint", "FINGERPRINT",
              "The finding's id (default: the first that is found)", fingerprint);
  verb.output("--image", "FILE", "Where to keep the disk (default: crash-FINGERPRINT-NAME.img)",
              settings.image);
  add_options(verb, settings,
              {Group::kChecker, Group::kServer, Group::kUser, Group::kModels, Group::kEffort});
  add_option(verb, settings, "--sector");
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    const sim::TracePtr trace = scenario::load_trace(path);
    settings.recording.directories = trace->recording.directories();
    outputs.watch(settings.search);
    return outputs.deliver(
        report::confirmation_report(scenario::confirm(settings, trace, fingerprint), style()));
  };
}

}  // namespace walcrash::cli
