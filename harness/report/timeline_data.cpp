#include "walcrash/report/timeline_data.h"

#include <algorithm>
#include <unordered_map>

#include <boost/algorithm/string/replace.hpp>

#include "walcrash/base/text.h"
#include "walcrash/report/facts.h"

namespace walcrash::report {
namespace {

// One member of every call, with each distinct value stored once.
Json column(const std::vector<result::Call>& calls, std::string result::Call::* member) {
  std::unordered_map<std::string_view, std::size_t> positions;
  Json::array_t values;
  Json::array_t rows;
  rows.reserve(calls.size());
  for (const result::Call& call : calls) {
    const auto [entry, is_new] = positions.try_emplace(call.*member, values.size());
    if (is_new) values.emplace_back(printable(clipped(call.*member)));
    rows.emplace_back(entry->second);
  }
  return {{"values", std::move(values)}, {"rows", std::move(rows)}};
}

Json note(std::uint32_t after, std::string_view kind, std::string_view text) {
  return Json{{"after", after}, {"kind", kind}, {"text", printable(text)}};
}

Json notes(const result::Finding& finding) {
  Json::array_t notes;
  for (const result::Loss& loss : finding.lost) {
    if (loss.rule.empty()) continue;
    const std::string& reason = loss.why.empty() ? loss.sentence : loss.why;
    notes.push_back(note(loss.call.number, "rule", loss.rule + ": " + reason));
  }
  if (finding.repair) {
    for (const std::uint32_t call : finding.repair->after_calls) {
      notes.push_back(note(call, "repair", finding.repair->text));
    }
  }
  notes.push_back(note(finding.calls_before, "crash", "the power fails " + finding.crash));
  return notes;
}

}  // namespace

std::size_t TimelineData::trace_number(const std::vector<result::Call>& calls) {
  const auto [entry, is_new] = known_.try_emplace(&calls);
  if (!is_new) return entry->second;
  Json trace{{"process", column(calls, &result::Call::process)},
             {"path", column(calls, &result::Call::path)},
             {"kind", column(calls, &result::Call::kind)},
             {"text", column(calls, &result::Call::text)},
             {"source", column(calls, &result::Call::source)}};
  entry->second = static_cast<std::size_t>(std::ranges::find(traces_, trace) - traces_.begin());
  if (entry->second == traces_.size()) traces_.push_back(std::move(trace));
  return entry->second;
}

std::size_t TimelineData::add(const std::vector<result::Call>& calls,
                              const result::Finding& finding) {
  Json lost = finding.lost_calls;
  for (const result::Loss& loss : finding.lost) lost.emplace_back(loss.call.number);
  findings_.emplace_back(Json{{"trace", trace_number(calls)},
                              {"callsBefore", finding.calls_before},
                              {"lost", std::move(lost)},
                              {"survived", finding.surviving_calls},
                              {"notes", notes(finding)}});
  return findings_.size() - 1;
}

std::string TimelineData::script_text() const {
  const Json all{{"traces", traces_}, {"findings", findings_}};
  return boost::replace_all_copy(all.dump(), "<", "\\u003c");
}

}  // namespace walcrash::report
