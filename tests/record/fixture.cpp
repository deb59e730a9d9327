#include "fixture.h"

#include <cstdio>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/trace/describe.h"
#include "walcrash/trace/validate.h"

namespace walcrash::test {

Workload::Workload() {
  must(
      "umask 022; mkdir -p d/sub; printf 'old data' >d/f; printf gggg >d/g; printf source >source;"
      "ln -s f d/link; ln d/f alias; ln -s d door; ln -s d/sub deep");
  options = {.directories = {path("d")}, .working_directory = path(), .quiet = true};
}

trace::Trace Workload::record(const std::string& script) {
  const std::string program = CALLS;
  const std::string folder = shell_quote(program.substr(0, program.rfind('/')));
  options.command = {"sh", "-c", fmt::format("PATH={}:$PATH; {}", folder, script)};
  if (options.deadline.when() == Deadline().when()) options.deadline = Deadline::after(300);
  recorded = record::record(options);
  trace::validate(recorded.trace);
  return recorded.trace;
}

std::string Workload::events(const std::string& script) {
  return listing(record(script));
}

std::string Workload::events_of(const std::string& form) {
  const std::string all = events("exec calls " + form);
  const std::string end = "; mark \"done\"; successful exit";
  return all.ends_with(end) ? all.substr(0, all.size() - end.size()) : all;
}

std::string listing(const trace::Trace& trace) {
  std::vector<std::string> texts;
  for (const trace::Description& event : trace::describe_all(trace)) texts.push_back(event.text);
  return fmt::to_string(fmt::join(texts, "; "));
}

bool supported(const std::string& form) {
  const int status = Workload().sh("calls " + form).status;
  const bool lacking = status == 77 || status == 2;
  if (lacking) std::printf("SKIPPED: this machine or user cannot make the call %s\n", form.c_str());
  return !lacking;
}

}  // namespace walcrash::test
