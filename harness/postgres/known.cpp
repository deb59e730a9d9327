#include "walcrash/postgres/known.h"

#include <algorithm>

#include "walcrash/base/embedded.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"
#include "walcrash/base/toml.h"
#include "walcrash/postgres/evidence.h"

namespace walcrash::postgres {

std::span<const EmbeddedFile> known_fault_files();

namespace {

using result::Call;
using result::Finding;

// All but the first two are patterns; {path} is that of the call that opens the window.
struct KnownFault {
  std::string cause;
  std::string label;
  std::string opens;
  std::string closes;               // if not empty: by the same process, and not before the crash
  std::string unless;               // that process makes such a call in between
  std::vector<std::string> ends;    // no such calls were made since, in this order
  std::string lost;                 // every call that is lost
  std::string beside;               // but for these, if one of those is
  std::vector<std::string> output;  // each is one of its lines
  bool needs_promise = false;       // made inside the window
};

KnownFault parse(const EmbeddedFile& file) {
  const std::string name(file.name.substr(0, file.name.rfind('.')));
  const TomlValue top = TomlValue::parse(file.text, std::string(file.name));
  top.allow_keys({"cause", "why", "opens", "closes", "unless", "ends", "lost", "beside", "output",
                  "needs_promise"});
  const auto optional = [&](std::string_view key) {
    return top.find(key) ? top.at(key).text() : std::string();
  };
  return {.cause = top.at("cause").text(),
          .label = fmt::format("known in stock PostgreSQL: {} See docs/upstream/{}.md",
                               top.at("why").text(), name),
          .opens = top.at("opens").text(),
          .closes = optional("closes"),
          .unless = optional("unless"),
          .ends = top.find("ends") ? top.at("ends").texts() : std::vector<std::string>(),
          .lost = top.at("lost").text(),
          .beside = optional("beside"),
          .output = top.at("output").texts(),
          .needs_promise = top.find("needs_promise") && top.at("needs_promise").boolean()};
}

const std::vector<KnownFault>& known_faults() {
  static const std::vector<KnownFault> kFaults = [] {
    std::vector<KnownFault> faults;
    for (const EmbeddedFile& file : known_fault_files()) faults.push_back(parse(file));
    return faults;
  }();
  return kFaults;
}

// Null if the window never closes.
const Call* closing_call(const KnownFault& fault, scenario::Calls calls, const Call& opening) {
  for (const Call& call : calls.subspan(opening.number)) {
    if (call.process != opening.process || call.kind == "mark") continue;
    if (matches(fault.closes, call.text, opening.path)) return &call;
    if (matches(fault.unless, call.text, opening.path)) break;
  }
  return nullptr;
}

bool lies_in_window(const KnownFault& fault, scenario::Calls calls, const Call& opening,
                    const Finding& finding) {
  const Call* closing = closing_call(fault, calls, opening);
  const bool is_open =
      fault.closes.empty() || (closing != nullptr && closing->number > finding.calls_before);
  auto awaited = fault.ends.begin();
  for (const Call& call : calls.first(finding.calls_before).subspan(opening.number)) {
    if (awaited != fault.ends.end() && matches(*awaited, call.text, opening.path)) ++awaited;
  }
  const bool has_ended = !fault.ends.empty() && awaited == fault.ends.end();
  const auto is_its_loss = [&](const result::Loss& loss) {
    return loss.call.number >= opening.number && matches(fault.lost, loss.call.text, opening.path);
  };
  const bool has_its_loss = std::ranges::any_of(finding.lost, is_its_loss);
  const auto is_allowed = [&](const result::Loss& loss) {
    return is_its_loss(loss) || (has_its_loss && matches(fault.beside, loss.call.text));
  };
  const auto was_printed = [&](const std::string& pattern) {
    return std::ranges::any_of(lines_of(finding.output), [&](std::string_view line) {
      return matches(pattern, std::string(line), opening.path);
    });
  };
  const bool promised = !finding.lost.empty() && finding.last_promise &&
                        finding.last_promise->number > opening.number;
  return is_open && !has_ended && (promised || !fault.needs_promise) &&
         std::ranges::all_of(finding.lost, is_allowed) &&
         std::ranges::all_of(fault.output, was_printed);
}

}  // namespace

std::optional<std::string> known_fault(scenario::Calls calls, const Finding& finding) {
  for (const KnownFault& fault : known_faults()) {
    for (const Call& call :
         calls.first(std::min<std::size_t>(finding.calls_before, calls.size()))) {
      if (matches(fault.opens, call.text) && lies_in_window(fault, calls, call, finding)) {
        return fault.label;
      }
    }
  }
  return std::nullopt;
}

void unify_known_faults(result::Result& result) {
  std::vector<Finding> unified;
  for (Finding& finding : result.violations) {
    const auto fault = std::ranges::find(known_faults(), finding.accepted, &KnownFault::label);
    if (fault != known_faults().end()) {
      finding.cause = fault->cause;
      finding.fingerprint = fmt::format("{:012x}", hash_bytes(fault->cause) >> 16U);
    }
    const auto same = std::ranges::find(unified, finding.fingerprint, &Finding::fingerprint);
    if (same == unified.end() || fault == known_faults().end()) {
      unified.push_back(std::move(finding));
    } else {
      same->occurrences += finding.occurrences;
    }
  }
  result.violations = std::move(unified);
}

}  // namespace walcrash::postgres
