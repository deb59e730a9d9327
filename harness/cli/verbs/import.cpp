#include <unistd.h>

#include <fstream>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/import/strace.h"
#include "walcrash/trace/file.h"

namespace walcrash::cli {
namespace {

std::optional<trace::Trace> read_after(const std::string& given, const std::string& logged,
                                       const std::string& before,
                                       std::span<const std::string> ignore) {
  if (given.empty() && ::access(logged.c_str(), F_OK) != 0) return std::nullopt;
  const std::string& after = given.empty() ? logged : given;
  if (lies_under(after, before) && lies_under(before, after)) {
    fail("--before {} is the directory after the run; give a copy that was made before it", before);
  }
  return record::snapshot(after, ignore);
}

}  // namespace

void add_import(Verb& program) {
  Verb& verb = program.add_verb(
      "import", "Make a trace from another tool's log",
      "walcrash import strace log --dir /srv/data --before data.copy -o run.trace");
  Verb& strace = verb.add_verb(
      "strace", "Make a trace from a log of `strace -f -y -xx -s 65536 -o LOG`", verb.example());
  auto& options = strace.keep<import::Options>();
  auto& before = strace.keep<std::string>();
  auto& after = strace.keep<std::string>();
  auto& output = strace.keep<std::string>();
  auto& settings = strace.keep<scenario::Settings>();
  strace.option("LOG", "", "The log of the whole run, unfiltered", options.log_name)->required();
  const auto take_directory = [&options](const std::string& path) {
    if (!options.directory.empty() && options.directory != path) {
      fail("a log is imported for one directory; for several, use `walcrash record`");
    }
    options.directory = path;
  };
  strace
      .parsed_option("--dir", "D", "The directory under test, as the log names it", take_directory)
      ->required();
  strace.option("--before", "COPY", "A copy of it from before the run", before)->required();
  strace.option("--after", "COPY", "A copy of it from after the run (default: D, if that is here)",
                after);
  strace.output("-o,--output", "TRACE", "The trace file to write", output)->required();
  add_options(strace, settings, {Group::kIgnore});
  strace.run = [&] {
    options.ignore = settings.recording.ignore;
    options.after = [&](const std::string& directory) {
      return read_after(after, directory, before, options.ignore);
    };
    std::ifstream log(options.log_name, std::ios::binary);
    if (!log) fail_errno("cannot open {}", options.log_name);
    const trace::Trace trace =
        import::from_strace(log, record::snapshot(before, options.ignore), options);
    OutputFile file(output);
    trace::save(trace, file);
    complain(fmt::format("imported {} into {}", counted(trace.events.size(), "call"), output));
    complain_of(trace.recording);
    return 0;
  };
}

}  // namespace walcrash::cli
