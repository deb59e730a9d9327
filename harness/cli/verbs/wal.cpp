// The built-in log as ordinary programs.
#include "walcrash/cli/verbs/wal.h"

#include <sys/stat.h>

#include <cstdlib>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/wal/log/io.h"
#include "walcrash/wal/log/kernel_fs.h"
#include "walcrash/wal/verify/checkers.h"

namespace walcrash::cli {
namespace {

// What `walcrash run` tells a checker. Without it, nothing was promised.
class EnvironmentPromises final : public explore::Promises {
 public:
  EnvironmentPromises() {
    const char* path = std::getenv("WALCRASH_MARKS");
    if (path == nullptr || *path == '\0') return;
    const std::string text = read_file(path);
    for (const std::string_view line : lines_of(text)) marks_.emplace_back(line);
  }

  std::span<const std::string> marks() override { return marks_; }
  bool exited() override {
    const char* value = std::getenv("WALCRASH_EXITED");
    return value != nullptr && std::string_view(value) == "1";
  }

 private:
  std::vector<std::string> marks_;
};

int init(const std::string& directory, const wal::Request& request) {
  if (::mkdir(directory.c_str(), 0777) != 0 && errno != EEXIST) {
    fail_errno("cannot make {}", directory);
  }
  const std::unique_ptr<sim::Fs> fs = wal::kernel_fs(directory);
  std::vector<std::string> names;
  fs->list(".", names);
  std::erase(names, "lost+found");
  if (!names.empty()) fail("{} is not empty; give a new or an empty directory", directory);
  wal::initialise(*fs, request.strategy);
  return 0;
}

int write(const std::string& directory, const wal::Request& request) {
  const std::unique_ptr<sim::Fs> fs = wal::kernel_fs(directory);
  if (fs->access(wal::kControlFile) == -ENOENT) {
    fail("{} holds no log; make one with `walcrash wal init`", directory);
  }
  wal::Scheduler scheduler(request.schedule
                               ? *request.schedule
                               : wal::Runner(request.strategy, request.workload).racing_schedule());
  try {
    wal::write(*fs, request.strategy, request.workload, scheduler);
  } catch (const wal::Failure& failure) {
    fail("the log in {} stopped {}: {}", directory, failure.phase, failure.what());
  }
  return 0;
}

int check(const std::string& directory, const wal::Request& request) {
  const std::unique_ptr<sim::Fs> fs = wal::kernel_fs(directory);
  EnvironmentPromises promises;
  for (const explore::InProcessCheck& check : wal::checks(request.strategy, request.workload)) {
    if (const explore::Complaint complaint = check.run(*fs, promises)) {
      print(fmt::format("{}: {}\n", split(check.name, ':').front(), printable(*complaint)));
      return 1;
    }
  }
  print("segments, renames and two-phase: all hold\n");
  return 0;
}

Verb part(Verb verb, int (*run)(const std::string&, const wal::Request&)) {
  const auto directory = add_argument(verb, "DIR", "The log's directory");
  const auto request = std::make_shared<wal::Request>();
  add_strategy_options(verb, request);
  if (run == write) {
    add_schedule_option(verb, request,
                        "When to preempt (default: once the first segment has been renamed)");
  }
  verb.run = [=] { return run(*directory, *request); };
  return verb;
}

}  // namespace

void add_strategy_options(Verb& verb, const RequestPtr& request) {
  verb.options.push_back({
      .names = "--set",
      .value = "KEY=VALUE",
      .help = "Choose the strategy; a list begins with the default:\n" + wal::key_summary(),
      .take = [request](const std::string& text) { wal::set(request->strategy, text); },
      .arity = Option::Arity::kMany,
  });
  verb.options.push_back({
      .names = "--workload",
      .value = "STEPS",
      .help = "What the writer does, as in 'commit:600@page-100 prepare:200 checkpoint'",
      .take = [request](const std::string& text) { request->workload = wal::parse_workload(text); },
  });
}

void add_preemptions_option(Verb& verb, const RequestPtr& request) {
  constexpr std::uint64_t kMaxPreemptions = 100;
  verb.options.push_back({
      .names = "--preemptions",
      .value = "N",
      .help = "Explore every interleaving with up to this many (default: 2)",
      .take =
          [request](const std::string& text) {
            request->preemptions = scenario::whole_number(text, 0, kMaxPreemptions);
          },
  });
}

void add_schedule_option(Verb& verb, const RequestPtr& request, std::string help) {
  verb.options.push_back({
      .names = "--schedule",
      .value = "POINTS",
      .help = std::move(help),
      .take = [request](const std::string& text) { request->schedule = wal::parse_schedule(text); },
  });
}

Verb wal_verb() {
  return {
      .name = "wal",
      .summary = "Run the built-in write-ahead log on a real directory",
      .example =
          "walcrash wal init d && "
          "walcrash run --dir d --check 'walcrash wal check .' -- walcrash wal write d",
      .verbs =
          {
              part({.name = "init",
                    .summary = "Make a log with old segments to recycle",
                    .example = "walcrash wal init d --set segments=8"},
                   init),
              part({.name = "write",
                    .summary = "Commit, prepare and checkpoint, with a mark for each promise",
                    .example = "walcrash wal write d --set recycle=batched > marks"},
                   write),
              part({.name = "check",
                    .summary = "Recover, and exit 1 if a promise in $WALCRASH_MARKS is broken",
                    .example = "WALCRASH_MARKS=marks walcrash wal check d"},
                   check),
          },
  };
}

}  // namespace walcrash::cli
