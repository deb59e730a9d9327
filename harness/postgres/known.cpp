#include "walcrash/postgres/known.h"

#include <fmt/core.h>

#include "walcrash/base/text.h"
#include "walcrash/postgres/calls.h"

namespace walcrash::postgres {
namespace {

using result::Call;
using result::Finding;

std::string label(std::string_view explanation, std::string_view page) {
  return fmt::format("known in stock PostgreSQL: {} See docs/upstream/{}.md", explanation, page);
}

bool printed_line(const Finding& finding, std::string_view start, std::string_view part) {
  return std::ranges::any_of(lines_of(finding.output), [&](std::string_view line) {
    return line.starts_with(start) && line.find(part) != std::string_view::npos;
  });
}

// Whether the sync was made, and had not yet returned at the crash.
bool still_to_come(const Call* sync, const Finding& finding) {
  return sync != nullptr && sync->number > finding.calls_before;
}

// The path of the new file whose first filling the crash cut short: only writes to it are lost, and
// the sync that directly follows them had not returned.
std::optional<std::string> half_filled_file(scenario::Calls calls, const Finding& finding) {
  if (finding.lost.empty()) return std::nullopt;
  const std::string& path = finding.lost.front().call.path;
  const auto fills = [&](const Call& call) { return call.kind == "write" && call.path == path; };
  if (!std::ranges::all_of(finding.lost, fills, &result::Loss::call)) return std::nullopt;

  const Call* creation =
      first(calls, [&](const Call& call) { return call.kind == "create" && call.path == path; });
  const Call* next = first(after(calls, creation), [&](const Call& call) {
    return call.process == creation->process && !fills(call);
  });
  if (!still_to_come(next, finding) || !is_sync(*next) || next->path != path) return std::nullopt;
  return path;
}

}  // namespace

std::optional<std::string> known_recycling_race(scenario::Calls calls, const Finding& finding) {
  if (finding.lost.size() != 1 || !recycles_segment(finding.lost.front().call)) return std::nullopt;
  const Call& recycling = finding.lost.front().call;
  const Call* checkpointed = mark(calls, "checkpointed");
  const Call* sync = first(between(calls, &recycling, checkpointed), [&](const Call& call) {
    return is_sync(call) && call.path == "pg_wal" && call.process == recycling.process;
  });
  const bool only_racer_is_lost =
      std::ranges::count(lines_of(finding.output),
                         R"(FATAL:  transaction "racer" was acknowledged as committed, )"
                         "and is missing") == 1;
  if (checkpointed == nullptr || !still_to_come(sync, finding) || !only_racer_is_lost) {
    return std::nullopt;
  }
  return label(
      "the checkpointer renames an old WAL segment, and only then fsyncs it and pg_wal. "
      "XLogFileInit opens the new name without ControlFileLock, so a backend can flush and "
      "acknowledge a commit in a segment that a crash leaves under its old name.",
      "recycle-race");
}

std::optional<std::string> known_torn_state_file(scenario::Calls calls, const Finding& finding) {
  const std::optional<std::string> path = half_filled_file(calls, finding);
  if (!path || !path->starts_with("pg_twophase/") ||
      !printed_line(finding, "FATAL:", fmt::format("file \"{}\"", *path))) {
    return std::nullopt;
  }
  return label(
      "a checkpoint writes a prepared transaction's state file under its final name. If the "
      "transaction began before the previous checkpoint, restoreTwoPhaseData reads the "
      "half-written file and the server refuses to start, though the WAL has all of the state.",
      "twophase-file");
}

std::optional<std::string> known_wrong_epoch(scenario::Calls calls, const Finding& finding) {
  const Call* creation = first(calls, [](const Call& call) {
    return call.kind == "create" && call.path.starts_with("pg_twophase/");
  });
  const Call* completion = first(after(calls, creation), [](const Call& call) {
    return is_sync(call) && call.path == "global/pg_control";
  });
  // It takes no loss. Where the checkpoint's last write is lost, that only keeps it incomplete.
  const bool nothing_else_is_lost = std::ranges::all_of(
      finding.lost, [](const result::Loss& loss) { return loss.call.path == "global/pg_control"; });
  if (!nothing_else_is_lost || !still_to_come(completion, finding) ||
      !printed_line(finding, "WARNING:", "could not remove file \"pg_twophase/FFFFFFFF") ||
      !printed_line(finding, "FATAL:", "was acknowledged as prepared, and is missing")) {
    return std::nullopt;
  }
  return label(
      "recovery means to remove the state file that an incomplete checkpoint wrote, but looks for "
      "it under the previous XID epoch. Replay then skips the PREPARE record because the file is "
      "there, and the prepared transaction is missing.",
      "twophase-epoch");
}

std::optional<std::string> known_short_partial(scenario::Calls calls, const Finding& finding) {
  const std::optional<std::string> path = half_filled_file(calls, finding);
  if (!path || !path->ends_with(".partial") ||
      !printed_line(finding, "pg_receivewal:", fmt::format("file \"{}\" has ", *path))) {
    return std::nullopt;
  }
  return label(
      "pg_receivewal pads a new segment with zeros under its .partial name. After a crash during "
      "the padding, open_walfile refuses the short file until someone removes it. Nothing that "
      "was reported as flushed is lost.",
      "receivewal-padding");
}

}  // namespace walcrash::postgres
