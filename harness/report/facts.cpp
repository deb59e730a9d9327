#include "walcrash/report/facts.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "walcrash/base/text.h"

namespace walcrash::report {
namespace {

using Facts = std::vector<Fact>;

void add_each(Facts& out, std::string_view label, const std::vector<std::string>& items,
              std::size_t cap) {
  const std::size_t shown = items.size() > cap + 1 ? cap : items.size();
  for (std::size_t i = 0; i < shown; ++i) out.push_back({i == 0 ? label : "", items[i]});
  if (shown < items.size()) out.push_back({"", fmt::format("and {} more", items.size() - shown)});
}

// The start and the end of a long output: one tends to hold the cause, the other the complaint.
void add_output(Facts& out, std::string_view label, std::string_view output, std::size_t cap) {
  const std::vector<std::string_view> lines = lines_of(output);
  if (lines.empty()) out.push_back({label, "(nothing)"});
  const std::size_t skipped = lines.size() > cap + 1 ? lines.size() - cap : 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (skipped > 0 && i == cap / 3) {
      out.push_back({"", fmt::format("({} left out)", counted(skipped, "line"))});
      i += skipped;
    }
    out.push_back({i == 0 ? label : "", clipped(lines[i]), true});
  }
}

void add_losses(Facts& out, const std::vector<result::Loss>& lost, std::size_t cap) {
  if (lost.empty()) out.push_back({"lost", "nothing: every call before the crash is on disk"});
  const std::size_t shown = std::min(lost.size(), cap);
  for (std::size_t i = 0; i < shown; ++i) {
    const result::Loss& loss = lost[i];
    out.push_back({"lost", call_text(loss.call)});
    const bool whole = loss.part.empty() || loss.part == "the " + loss.call.kind;
    if (!whole) out.push_back({"part", loss.part});
    if (!loss.why.empty()) out.push_back({"why", loss.why});
    const bool repeats = i + 1 < shown && lost[i + 1].rule == loss.rule;
    if (!repeats && !loss.rule.empty()) out.push_back({"rule", loss.rule + ": " + loss.sentence});
  }
  if (shown < lost.size()) out.push_back({"lost", fmt::format("and {} more", lost.size() - shown)});
}

// Of many calls, the promises and the last say most.
void add_window(Facts& out, const result::Window& window, std::size_t cap) {
  out.push_back({"held", call_text(window.held)});
  std::vector<result::Call> shown = window.inside;
  const auto is_dull = [](const result::Call& call) { return call.kind != "mark"; };
  while (shown.size() > std::max<std::size_t>(cap, 2)) {
    const auto dull = std::find_if(shown.rbegin() + 1, shown.rend(), is_dull);
    shown.erase(dull == shown.rend() ? shown.end() - 2 : dull.base() - 1);
  }
  if (shown.empty()) out.push_back({"inside", "no call and no promise of another thread"});
  for (const result::Call& call : shown) {
    out.push_back({&call == &shown.front() ? "inside" : "",
                   fmt::format("call {}, {}{}{}", call.number, clipped(call.text),
                               call.process.empty() ? "" : ", by ", call.process)});
  }
  if (shown.size() < window.calls_inside) {
    out.push_back({"", fmt::format("and {} more", window.calls_inside - shown.size())});
  }
  out.push_back({"until", window.until.empty() ? "the crash" : window.until});
}

void add_confirmation(Facts& out, const result::Confirmation& real, std::size_t cap) {
  out.push_back({"real", confirmation_text(real)});
  if (!real.image) return;
  out.push_back({"image", *real.image, true});
  if (!real.output.empty()) add_output(out, "printed", real.output, cap);
}

// One line for each process, as in "mv: rename f, fsync . (3 times)".
std::vector<std::string> activity_lines(const std::vector<result::Activity>& activity,
                                        std::size_t cap) {
  std::vector<std::string> processes;
  for (const result::Activity& row : activity) {
    if (std::ranges::count(processes, row.process) == 0) processes.push_back(row.process);
  }
  std::vector<std::string> lines;
  for (const std::string& process : processes) {
    std::vector<std::string> deeds;
    for (const result::Activity& row : activity) {
      if (row.process != process) continue;
      deeds.push_back(row.path.empty() ? row.kind : row.kind + " " + row.path);
      if (row.count > 1) deeds.back() += fmt::format(" x{}", row.count);
    }
    if (const std::size_t all = deeds.size(); all > cap + 1) {
      deeds.resize(cap);
      deeds.push_back(fmt::format("and {} more", all - cap));
    }
    lines.push_back((process.empty() ? "" : process + ": ") +
                    fmt::to_string(fmt::join(deeds, ", ")));
  }
  return lines;
}

// As in "edges: pulling the plug ...".
std::string coverage_text(const result::Result& result) {
  using Kind = result::Limit::Kind;
  const auto has = [&](Kind kind) {
    return std::ranges::count(result.scope.limits, kind, &result::Limit::kind) > 0;
  };
  const result::Rung rung = result.scope.covered;
  std::string text = fmt::format("{}: {}", rung_name(rung), promise(rung));
  if (rung == result::Rung::kNone) return text;
  if (!result.violations.empty()) text += " The known findings are excepted.";
  if (has(Kind::kShard)) text += " That holds only for this shard's part.";
  if (has(Kind::kGap)) text += " That holds only within the limits below.";
  return text;
}

}  // namespace

std::string_view promise(result::Rung rung) {
  constexpr std::array<std::string_view, 4> kPromises{
      "no rung was finished, so nothing is promised.",
      "pulling the plug at any moment is survived with all that is in flight lost, and at each "
      "crash point with none of it lost. States in which only some is lost were not all checked.",
      "pulling the plug at any moment is survived, and there is no fault that three facts decide, "
      "where a fact is that an effect is on disk or is not, or that a promise was made or was not. "
      "A fault that needs more may remain.",
      "each crash state that the search could reach passes.",
  };
  return kPromises.at(static_cast<std::size_t>(rung));
}

std::string confirmation_text(const result::Confirmation& real) {
  const std::string where = fmt::format("{} (Linux {}, mounted with {})", real.filesystem,
                                        real.kernel, real.mount_options);
  if (real.image)
    return fmt::format("confirmed on {}: the check fails on what the kernel left.", where);
  return fmt::format("not seen on {}, in {}. That refutes nothing.", where,
                     counted(real.images, "crash image"));
}

std::string cover_advice(result::Rung passing) {
  if (passing == result::Rung::kNone) return {};
  return fmt::format("With --cover {}, this would have exited 0.\n",
                     rung_name(std::min(passing, result::Rung::kEdges)));
}

std::string call_text(const result::Call& call) {
  std::string out = fmt::format("call {}, {}", call.number, clipped(call.text));
  if (!call.process.empty()) out += ", by " + call.process;
  if (!call.source.empty()) out += " in " + call.source;
  return out;
}

std::string clipped(std::string_view text) {
  constexpr std::size_t kLongest = 400;
  if (text.size() <= kLongest) return std::string(text);
  std::size_t end = kLongest;
  while (end > kLongest - 3 && utf8_length(text.substr(end)) == 0) --end;
  return fmt::format("{}... ({} in all)", text.substr(0, end), counted(text.size(), "byte"));
}

std::vector<Fact> facts(const result::Finding& finding, Caps caps) {
  Facts out;
  if (finding.accepted) out.push_back({"known", *finding.accepted});
  if (finding.schedule) add_window(out, *finding.schedule, caps.items);
  out.push_back({"crash", finding.crash});
  out.push_back({"promise", finding.last_promise ? call_text(*finding.last_promise) : "none yet"});
  if (finding.bad_call)
    out.push_back({"cause", "the state is bad from " + call_text(*finding.bad_call)});
  if (!finding.bad_call || finding.lost.empty()) add_losses(out, finding.lost, caps.items);
  out.push_back({"check", clipped(finding.check)});
  if (!finding.failure.empty()) out.push_back({"failure", finding.failure});
  if (!finding.output.empty() || !finding.expected.empty()) {
    add_output(out, "output", finding.output, caps.output_lines);
  }
  for (std::size_t i = 0; i < std::min(finding.expected.size(), caps.items); ++i) {
    add_output(out, i == 0 ? "expected" : "or", finding.expected[i], caps.output_lines);
  }
  if (finding.repair) {
    out.push_back({"repair", finding.repair->text});
    if (!finding.repair->outcome.empty()) out.push_back({"tried", finding.repair->outcome});
  }
  for (const std::string& hint : finding.hints) out.push_back({"hint", hint});
  if (!finding.replay.empty()) out.push_back({"replay", finding.replay, true});
  if (finding.confirm) out.push_back({"confirm", *finding.confirm, true});
  if (finding.confirmation) add_confirmation(out, *finding.confirmation, caps.output_lines);
  out.push_back({"id", finding.fingerprint, true});
  if (finding.occurrences > 1) {
    out.back().text += fmt::format(" ({} classes of states fail so)", finding.occurrences);
  }
  return out;
}

std::vector<Fact> facts(const result::Result& result, Caps caps) {
  const result::Scope& scope = result.scope;
  Facts out;
  out.push_back({"covers", fmt::format("this run alone ({}, {}, {}), with tears at {} bytes",
                                       counted(scope.calls, "call"), counted(scope.syncs, "sync"),
                                       counted(scope.marks, "mark"), scope.sector)});
  add_each(out, "", scope.notes, scope.notes.size());
  std::ranges::copy(tested_facts({&result, 1}), std::back_inserter(out));
  const result::Verdict verdict = verdict_past_accepted(result);
  if (verdict == result::Verdict::kCovered || verdict == result::Verdict::kBounded) {
    out.push_back({"rung", coverage_text(result)});
  }
  if (!scope.ignored.empty())
    out.push_back({"ignored", fmt::to_string(fmt::join(scope.ignored, ", "))});
  add_each(out, "faults", scope.faults, caps.items);
  for (const result::Window& window : scope.windows) add_window(out, window, caps.items);
  add_each(out, "did", activity_lines(scope.activity, caps.items + 2), caps.items);
  for (const result::Limit& limit : scope.limits) out.push_back({"limit", limit.text});
  for (const std::string& warning : scope.warnings) out.push_back({"warning", warning});
  return out;
}

std::string program_text(const result::Tested& tested) {
  if (tested.settings.empty()) return tested.server;
  return fmt::format("{}{}with {}", tested.server, tested.server.empty() ? "" : ", ",
                     fmt::join(tested.settings, " "));
}

std::vector<Fact> tested_facts(std::span<const result::Result> results) {
  std::array<std::vector<std::string>, 4> lists;
  auto& [programs, versions, rungs, models] = lists;
  const auto add = [](std::vector<std::string>& list, std::string_view item) {
    if (!item.empty() && std::ranges::count(list, item) == 0) list.emplace_back(item);
  };
  for (const result::Result& result : results) {
    if (!result.scope.tested) continue;
    add(programs, program_text(*result.scope.tested));
    add(versions, result.scope.tested->walcrash);
    add(rungs, rung_name(result.scope.cover));
    add(models, result.model);
  }
  if (versions.empty()) return {};
  // One result's model is in its headline.
  programs.push_back(
      fmt::format("by walcrash {}, for the rung {}{}{}", fmt::join(versions, ", "),
                  fmt::join(rungs, ", "), results.size() > 1 ? ", under " : "",
                  fmt::join(results.size() > 1 ? models : std::vector<std::string>(), ", ")));
  Facts out;
  add_each(out, "tested", programs, programs.size());
  return out;
}

std::string effort(const result::Result& result) {
  return fmt::format("{}, {}, {:.1f} s", counted(result.crash_points, "crash point"),
                     counted(result.checker_runs, "checker run"), result.seconds);
}

std::string subject(const result::Result& result) {
  return fmt::format("{}{}under {}", result.name, result.name.empty() ? "" : " ", result.model);
}

}  // namespace walcrash::report
