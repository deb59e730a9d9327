#include "walcrash/record/recorder.h"

#include <sys/resource.h>
#include <unistd.h>

#include "walcrash/base/scratch.h"
#include "walcrash/record/calls/held_call.h"

namespace walcrash::record {

bool has_no_size_limit(pid_t pid) {
  rlimit limit{};
  return ::prlimit(pid, RLIMIT_FSIZE, nullptr, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

Recorder::Recorder(const Options& asked)
    : options(asked),
      writer(take_snapshot(asked)),
      outward_links(writer.trace()),
      origins(writer.trace()),
      input(asked.input ? asked.input->feed() : Input::Feed{}),
      output(writer),
      errors(asked.quiet ? scratch_file() : Fd()),
      synchrony(writer),
      injector(asked.faults),
      filter(filter_for(asked)),
      tracer(asked.deadline),
      mappings(writer, tracer),
      gate(asked.gate, tracer, writer),
      cleaned_pages(writer.trace()) {
  tracer.keep_completions_back();
  writer.trace().recording.command = asked.command;
  writer.trace().recording.faults = trace::option_texts(asked.faults);
  writer.trace().recording.server = asked.server.command;
}

void Recorder::start_workload(const std::vector<std::string>& variables) {
  tracer::Launch launch{.command = options.command,
                        .working_directory = options.working_directory,
                        .environment = Output::environment(options.environment),
                        .stdio = {input.read_end ? input.read_end.get() : tracer::Launch::kNull,
                                  output.terminal(), errors ? errors.get() : STDERR_FILENO},
                        .inherit_descriptors = true};
  launch.environment.insert(launch.environment.end(), variables.begin(), variables.end());
  workload = &tracer.start(launch, filter);
}

void Recorder::log_exit(const trace::Origin& origin) {
  if (std::exchange(exited, true)) return;
  mappings.sample();
  writer.add(origin, trace::Exit{});
}

}  // namespace walcrash::record
