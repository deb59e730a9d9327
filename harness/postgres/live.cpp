#include "walcrash/postgres/live.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "walcrash/base/error.h"
#include "walcrash/postgres/promise.h"

namespace walcrash::postgres {
namespace {

using result::Finding;
using result::Result;
using result::Verdict;

constexpr std::uint64_t kWalPage = 8192;
constexpr std::size_t kLittleWalPages = 32;

void add_limit(scenario::Outcome& outcome, const std::string& text) {
  for (Result& result : outcome.results) result::add_limit(result, {.text = text});
}

// Nothing races here, and the reading may change which call a fault hits.
void simplify(scenario::Settings& settings) {
  settings.races = false;
  settings.search.cover = result::Rung::kPlug;
  // The first recording has compared the other states with these.
  settings.search.intact_only = true;
  settings.search.crashes = 1;
  settings.search.bound.reset();
  trace::FaultPlan& plan = settings.recording.faults;
  std::erase_if(plan.faults,
                [](const auto& fault) { return fault.kind == trace::Fault::Kind::kDelay; });
  for (trace::Fault& fault : plan.faults) fault.required = false;
  plan.disk_must_fill = false;
}

bool is_news(const Result& live, const scenario::Outcome& outcome) {
  return std::ranges::any_of(live.violations, [&](const Finding& finding) {
    return std::ranges::none_of(outcome.results, [&](const Result& result) {
      return result.model == live.model &&
             std::ranges::any_of(result.violations, [&](const Finding& old) {
               return old.fingerprint == finding.fingerprint ||
                      (!finding.lost.empty() && old.cause == finding.cause &&
                       old.accepted.has_value() == finding.accepted.has_value());
             });
    });
  });
}

}  // namespace

bool has_little_wal(scenario::Calls calls) {
  std::set<std::pair<std::string, std::uint64_t>> pages;
  for (const result::Call& call : calls) {
    if (call.kind != "write" || !call.path.starts_with("pg_wal/0")) continue;
    // As in "(8192 bytes at 16384)".
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::string word;
    std::istringstream(call.text.substr(call.text.rfind('(') + 1)) >> size >> word >> word >>
        offset;
    for (std::uint64_t at = offset; at < offset + size; at += kWalPage)
      pages.emplace(call.path, at / kWalPage);
  }
  return pages.size() <= kLittleWalPages;
}

void add_live_recording(scenario::Scenario live, bool consistency, scenario::Outcome& outcome) {
  for (const Result& result : outcome.results) {
    const bool stops = result::verdict_past_accepted(result) == Verdict::kViolation;
    if (stops && !live.settings.search.keep_going) return;
  }
  simplify(live.settings);
  live.name += ", against the live server";
  const scenario::Outcome second = scenario::run(live);
  if (second.error) fail("in the recording that reads the live server, {}", *second.error);

  for (Result& result : outcome.results) {
    result.scope.notes.push_back(fmt::format(
        "A second recording compared a crash after each promise with the live server, {}.",
        consistency ? "and each record's redo with the page that it had made"
                    : "without wal_consistency_checking, since the WAL is long"));
  }
  if (std::ranges::count(second.calls, fmt::format("mark \"{}\"", note_of(kCatalogLocked)),
                         &result::Call::text) > 0) {
    add_limit(outcome, "The live server was not read while another session had locked a catalog.");
  }
  std::vector<std::size_t> news;
  for (std::size_t i = 0; i < second.results.size(); ++i) {
    const Result& result = second.results[i];
    if (is_news(result, outcome)) news.push_back(i);
    const Verdict verdict = result::verdict_past_accepted(result);
    if (verdict == Verdict::kBounded) {
      add_limit(outcome, "The comparison with the live server did not finish.");
    } else if (verdict == Verdict::kViolation && !news.empty() && news.back() == i) {
      add_limit(outcome,
                "The states with nothing lost, which are this search's truth, may be wrong: the "
                "comparison with the live server failed.");
    }
  }
  std::ranges::reverse(news);
  for (const std::size_t i : news) {
    outcome.results.insert(outcome.results.begin(), second.results[i]);
    outcome.traces.insert(outcome.traces.begin(), second.traces[i]);
  }
}

}  // namespace walcrash::postgres
