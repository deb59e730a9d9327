#include "report/samples.h"

#include <fmt/format.h>

namespace walcrash::test {
namespace {

using result::Call;

result::Result lost_rename_behind(std::vector<Call> calls, const std::string& extra) {
  const auto before = static_cast<std::uint32_t>(calls.size());
  const std::string f = "f" + extra;
  const std::string mv = "mv" + extra + "[12]";
  calls.push_back({before + 1, "openat", "create", "t", "create t", "sh[10]"});
  calls.push_back({before + 2, "write", "write", "t", "write t (4 bytes at 0)", "sh[10]"});
  calls.push_back({before + 3, "fsync", "fsync", "t", "fsync t", "sync[11]"});
  calls.push_back(
      {before + 4, "renameat2", "rename", f, "rename t to " + f, mv, "copy.c:7" + extra});
  calls.push_back({before + 5, "write", "mark", "", "mark \"saved" + extra + "\"", "sh[10]"});
  calls.push_back({before + 6, "exit_group", "exit", "", "successful exit", "sh[10]"});

  result::Result result = proved("replace" + extra, "linux" + extra);
  result.verdict = result::Verdict::kViolation;
  result.scope.calls = calls.size();
  result.scope.ignored = {"*.pid" + extra};
  result.scope.activity = {{"sh", "write", "t", 2}, {"mv" + extra, "rename", f, 1}};
  result.violations.push_back({
      .fingerprint = "5e1f0c3a",
      .cause = "rename of " + f + " is not durable",
      .occurrences = 2,
      .crash = "before the exit" + extra,
      .calls_before = before + 5,
      .last_promise = calls[before + 4],
      .lost = {{calls[before + 3], "the rename", "sync-directory" + extra,
                "A sync of a directory forces its entries.",
                "nothing synced . afterwards" + extra}},
      .lost_calls = {before + 4},
      .surviving_calls = {before + 1},
      .check = "cat " + f,
      .output = "old" + extra + "\n",
      .failure = "printed something else",
      .expected = {"new" + extra + "\n"},
      .state = "5:3",
      .replay = "walcrash replay t.trace --state 5:3" + extra,
      .repair = {{fmt::format("fsync . after call {}{}", before + 4, extra),
                  "proved",
                  {before + 4}}},
      .hints = {"a hint" + extra},
  });
  result.calls = std::make_shared<const std::vector<Call>>(std::move(calls));
  return result;
}

}  // namespace

std::string hostile_text() {
  return std::string(" </script><!--<img src=x onerror=\"document.title='run'\">]]>&amp;|*`") +
         "\x1b[31m\n\xff\xef\xbf\xbf caf\xc3\xa9" + '\0';
}

result::Result lost_rename(const std::string& extra) {
  return lost_rename_behind({}, extra);
}

result::Result lost_rename_after(std::uint32_t filler) {
  std::vector<Call> calls;
  for (std::uint32_t i = 0; i < filler; ++i) {
    const std::string kind = i % 5 == 4 ? "fdatasync" : "write";
    const std::string path = fmt::format("base/{}", i / 5 % 1000);
    calls.push_back({i + 1, kind, kind, path, kind + " " + path, fmt::format("db[{}]", i / 5 % 7)});
  }
  return lost_rename_behind(std::move(calls), {});
}

result::Result proved(const std::string& name, const std::string& model) {
  return {.name = name,
          .model = model,
          .verdict = result::Verdict::kProved,
          .crash_points = 9,
          .checker_runs = 83,
          .classes = 90,
          .seconds = 0.4,
          .scope = {.covered = result::Rung::kAll, .calls = 6, .syncs = 1, .marks = 1}};
}

}  // namespace walcrash::test
