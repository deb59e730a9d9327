// The report of `audit`.
#include <algorithm>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"
#include "walcrash/base/version.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/text.h"
#include "walcrash/report/verbs/report.h"

namespace walcrash::report {
namespace {

using audit::Audit;

constexpr std::size_t kMarksShown = 3;
constexpr std::size_t kSitesShown = 8;
constexpr std::size_t kSyncsShown = 3;

constexpr std::string_view kNoProof =
    "An audit is no proof. It does not know what recovery needs: a change in flight may be "
    "harmless, and a crash between two promises may still do harm. For that, use `walcrash run`.";

// The verdicts lend their order, their colours and their exit codes, but not their names.
result::Verdict rank_of(const Audit& audit) {
  if (audit.open_promises > 0) return result::Verdict::kViolation;
  return audit.limits.empty() ? result::Verdict::kCovered : result::Verdict::kBounded;
}

std::string_view outcome_name(result::Verdict rank) {
  if (rank == result::Verdict::kViolation) return "in-flight";
  return rank == result::Verdict::kBounded ? "bounded" : "synced";
}

std::string audit_summary(const Audit& audit) {
  if (audit.open_promises == 0)
    return fmt::format("no change is in flight at {}", counted(audit.promises, "promise"));
  return fmt::format("changes are in flight at {} of {}", audit.open_promises,
                     counted(audit.promises, "promise"));
}

std::string site_calls_text(const audit::SiteCalls& calls) {
  if (calls.count == 1) return call_text(calls.first);
  return fmt::format("{}, and {} more from that site", call_text(calls.first), calls.count - 1);
}

std::string needed_syncs_text(const audit::InFlight& site) {
  std::vector<std::string> parts;
  for (const auto& [call, path] : site.syncs) {
    if (parts.size() == kSyncsShown) break;
    const std::string name = path == "." ? "the directory (.)" : path;
    parts.push_back(call.empty() ? "no sync can force this change of " + name : call + " " + name);
  }
  if (site.sync_count > parts.size())
    parts.push_back(fmt::format("and {} more", site.sync_count - parts.size()));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string promise_title(const audit::Promise& promise) {
  std::string title =
      fmt::format("At call {}, {}", promise.call.number, clipped(promise.call.text));
  if (promise.repeats.empty()) return title;
  return fmt::format("{}, and from the same sites at {}", title,
                     counted(promise.repeats.size(), "later mark"));
}

// `add` makes the facts of one site.
template <typename Site, typename Add>
std::string section_text(std::string_view title, const std::vector<Site>& sites, TextStyle style,
                         Add add) {
  if (sites.empty()) return {};
  std::vector<Fact> facts;
  const std::size_t shown = std::min(sites.size(), kSitesShown);
  for (const Site& site : std::span(sites).first(shown)) add(site, facts);
  if (shown < sites.size())
    facts.push_back({"and", counted(sites.size() - shown, "more site") + ", which --json lists"});
  return "\n" + wrap("", title, style.width) + text(facts, style);
}

std::string open_promises_text(const Audit& audit, TextStyle style) {
  const auto add = [](const audit::InFlight& site, std::vector<Fact>& facts) {
    facts.push_back({"change", site_calls_text(site.calls)});
    facts.push_back({"needs", needed_syncs_text(site)});
    if (site.forced_by) facts.push_back({"too late", call_text(*site.forced_by)});
  };
  std::string out;
  std::uint64_t left = audit.open_promises;
  std::size_t marks = 0;
  bool is_exit_open = false;
  for (const audit::Promise& promise : audit.open) {
    const bool is_exit = promise.call.kind == "exit";
    is_exit_open = is_exit_open || is_exit;
    if (!is_exit && ++marks > kMarksShown) continue;
    out += section_text(promise_title(promise), promise.in_flight, style, add);
    left -= 1 + promise.repeats.size();
  }
  if (left > 0)
    out += fmt::format("\nChanges are in flight at {} too.\n", counted(left, "other mark"));
  if (marks > 0 && audit.exited && !is_exit_open) {
    out += "\n" + wrap("",
                       "Nothing is in flight at the exit. If those lines promise nothing, send "
                       "them to standard error.",
                       style.width);
  }
  return out;
}

std::string audit_text(const Audit& audit, TextStyle style) {
  const result::Verdict rank = rank_of(audit);
  std::string out = fmt::format(
      "{} under {}: {} ({}, {:.1f} s)\n", paint(outcome_name(rank), tone_of(rank), style),
      printable(audit.model), audit_summary(audit), counted(audit.calls, "call"), audit.seconds);
  std::vector<Fact> scope;
  if (!audit.ignored.empty())
    scope.push_back({"ignored", fmt::to_string(fmt::join(audit.ignored, ", "))});
  for (const std::string& limit : audit.limits) scope.push_back({"limit", limit});
  for (const std::string& warning : audit.warnings) scope.push_back({"warning", warning});
  out += text(scope, style) + open_promises_text(audit, style);
  out += section_text("Renamed before the data is safe, so a crash may leave the name without it",
                      audit.early_renames, style,
                      [](const audit::SiteCalls& renames, std::vector<Fact>& facts) {
                        facts.push_back({"rename", site_calls_text(renames)});
                      });
  return out + section_text("Syncs that force nothing in this run, whose start counts as durable",
                            audit.idle_syncs, style,
                            [](const audit::IdleSyncs& syncs, std::vector<Fact>& facts) {
                              facts.push_back({"sync", site_calls_text(syncs.calls)});
                              if (syncs.of == syncs.calls.count) return;
                              facts.back().text += fmt::format(" (of {} there)", syncs.of);
                            });
}

Json site_calls_json(const audit::SiteCalls& calls) {
  return {{"first", json(calls.first)}, {"count", calls.count}};
}

Json promise_json(const audit::Promise& promise) {
  Json sites = Json::array();
  for (const audit::InFlight& site : promise.in_flight) {
    Json entry = site_calls_json(site.calls);
    for (const auto& [call, path] : site.syncs)
      entry["syncs"].push_back({{"call", call.empty() ? Json() : Json(call)}, {"path", path}});
    entry["sync_count"] = site.sync_count;
    entry["forced_by"] = site.forced_by ? json(*site.forced_by) : Json();
    sites.push_back(std::move(entry));
  }
  return {{"promise", json(promise.call)}, {"repeats", promise.repeats}, {"in_flight", sites}};
}

Json audit_json(const Audit& audit) {
  Json::array_t open;
  Json::array_t renames;
  Json::array_t idle;
  std::ranges::transform(audit.open, std::back_inserter(open), promise_json);
  std::ranges::transform(audit.early_renames, std::back_inserter(renames), site_calls_json);
  for (const audit::IdleSyncs& syncs : audit.idle_syncs)
    idle.emplace_back(site_calls_json(syncs.calls))["of"] = syncs.of;
  return {{"model", audit.model},
          {"outcome", outcome_name(rank_of(audit))},
          {"calls", audit.calls},
          {"promises", audit.promises},
          {"open_promises", audit.open_promises},
          {"open", open},
          {"early_renames", renames},
          {"idle_syncs", idle},
          {"ignored", audit.ignored},
          {"limits", audit.limits},
          {"warnings", audit.warnings},
          {"seconds", audit.seconds}};
}

void add_audit_rows(const Audit& audit, Grid& grid) {
  const auto add = [&](std::string what, std::string calls = {}, std::string needs = {}) {
    grid.rows.push_back({{audit.model}, {std::move(what)}, {std::move(calls)}, {std::move(needs)}});
  };
  add(fmt::format("{}: {}", outcome_name(rank_of(audit)), audit_summary(audit)));
  grid.rows.back()[1].tone = tone_of(rank_of(audit));
  for (const std::string& limit : audit.limits) add("limit", limit);
  for (const std::string& warning : audit.warnings) add("warning", warning);
  for (const audit::Promise& promise : audit.open) {
    for (const audit::InFlight& site : promise.in_flight)
      add(promise_title(promise), site_calls_text(site.calls), needed_syncs_text(site));
  }
  for (const audit::SiteCalls& renames : audit.early_renames)
    add("renamed before the data is safe", site_calls_text(renames));
  for (const audit::IdleSyncs& syncs : audit.idle_syncs)
    add("forces nothing", site_calls_text(syncs.calls));
}

}  // namespace

Report report_of(std::span<const Audit> audits, TextStyle style) {
  Report report{.grids = {{.headings = {std::string(kNoProof)}},
                          {.headings = {"model", "what", "calls", "needs"}}}};
  Json::array_t entries;
  result::Verdict worst = result::Verdict::kCovered;
  for (const Audit& audit : audits) {
    const result::Verdict rank = rank_of(audit);
    worst = std::max(worst, rank);
    report.text += audit_text(audit, style) + "\n";
    entries.push_back(audit_json(audit));
    add_audit_rows(audit, report.grids.back());
    TestCase& test = report.cases.emplace_back(
        TestCase{.name = "audit under " + audit.model,
                 .seconds = audit.seconds,
                 .detail = fmt::format("{}\n{}\n", audit_text(audit, {}), kNoProof)});
    if (rank == result::Verdict::kCovered) continue;
    test.status = TestCase::Status::kFailed;
    test.message = audit.open_promises > 0 ? audit_summary(audit) : audit.limits.front();
  }
  report.exit_code = result::exit_code(worst);
  report.text += wrap("", fmt::format("By walcrash {}. {}", version(), kNoProof), style.width);
  report.json = {{"outcome", outcome_name(worst)}, {"note", kNoProof}, {"audits", entries}};
  return report;
}

}  // namespace walcrash::report
