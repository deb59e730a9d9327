#include "walcrash/audit/audit.h"

#include "walcrash/base/error.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::cli {

void add_audit(Verb& program) {
  Verb& verb = program.add_verb(
      "audit", "List what is not durable at each promise; it needs no checker, and is no proof",
      "walcrash audit --dir d -- sh -c 'echo new > d/t && mv d/t d/f'");
  auto& settings = verb.keep<scenario::Settings>();
  auto& given_trace = verb.keep<std::string>();
  auto& trace_path = verb.keep<std::string>();
  verb.option("TRACE", "", "A file from `walcrash record`, in place of --dir and a workload",
              given_trace);
  add_option(verb, settings, "--dir")->required(false);
  add_options(verb, settings,
              {Group::kModels, Group::kIgnore, Group::kServer, Group::kSetup, Group::kUser});
  add_trace_output(verb, trace_path);
  auto& outputs = verb.keep<Outputs>(verb);
  add_workload(verb, settings)->required(false);
  verb.exclude("TRACE",
               {"--dir", "WORKLOAD", "--server", "--ready", "--stop-signal", "--server-timeout",
                "--server-setup", "--user", "--output"},
               "is recorded already (a workload goes after --)");
  verb.run = [&] {
    if (given_trace.empty() && (verb.count("--dir") == 0 || settings.recording.command.empty()))
      fail("give a trace, or --dir DIR -- WORKLOAD (see `walcrash audit --help`)");
    const std::vector<model::Model> models = model::load_all(settings.models);
    sim::TracePtr trace;
    if (given_trace.empty()) {
      settings.recording.input = record::Input::standard(/*repeats=*/false);
      scenario::TraceFiles traces(trace_path, settings.recording.directories);
      outputs.keep_out_of(settings.recording.directories);
      trace = scenario::record_once(settings).trace;
      traces.add(trace);
    } else {
      trace = scenario::load_trace(given_trace);
      record::require_change(*trace);
    }
    std::vector<audit::Audit> audits;
    for (const model::Model& model : models)
      audits.push_back(audit::audit(trace, model, settings.recording.ignore));
    return outputs.deliver(report::report_of(audits, style()));
  };
}

}  // namespace walcrash::cli
