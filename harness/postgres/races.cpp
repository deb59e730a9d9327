#include "walcrash/postgres/races.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/postgres/evidence.h"
#include "walcrash/postgres/promise.h"

namespace walcrash::postgres {
namespace {

// Nothing can act while the server starts or stops, or beside a checkpoint that ends the script.
bool can_be_overtaken(scenario::Calls calls, std::size_t before) {
  if (std::ranges::none_of(calls.first(before),
                           [](const result::Call& call) { return call.kind == "mark"; })) {
    return false;
  }
  bool is_checkpoint_next = false;
  for (const result::Call& call : calls.subspan(before)) {
    if (!is_promise_of_sql(call)) continue;
    // As in `mark "a.sql:3: CHECKPOINT;"`.
    const std::size_t sql = call.text.rfind(": ") + 2;
    if (is_checkpoint_next || !is_checkpoint(call.text.substr(sql, call.text.size() - sql - 1)))
      return true;
    is_checkpoint_next = true;
  }
  return false;
}

}  // namespace

scenario::WindowPolicy window_policy(const std::string& folder) {
  const std::string cue = folder + "/gate";
  if (::mkfifo(cue.c_str(), S_IRUSR | S_IWUSR) != 0) fail_errno("cannot make {}", cue);
  const auto prepare = [cue](record::Options& options) {
    options.environment.push_back("WALCRASH_PG_GATE=" + cue);
    options.gate.may_be_woken = false;
    // The byte is gone with our descriptor if the driver is not running.
    options.gate.on_close = [cue] { write_all(open_file(cue, O_RDWR).get(), "!", cue); };
  };
  // Which process writes the WAL or a page is a matter of chance.
  return {.wanted = can_be_overtaken, .further_calls = 0, .is_steady = false, .prepare = prepare};
}

}  // namespace walcrash::postgres
