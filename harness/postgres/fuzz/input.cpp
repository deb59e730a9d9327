#include "walcrash/postgres/fuzz/input.h"

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/text.h"

namespace walcrash::postgres {
namespace {

constexpr std::string_view kFactsComment = "-- facts:";

// A statement may fail, or wait for the lock of a prepared transaction.
constexpr std::string_view kGoOn = "\\set ON_ERROR_STOP off \\\\ SET lock_timeout = 200;\n";

}  // namespace

Facts::Facts(unsigned version) {
  for (unsigned since = 1; since <= version; ++since) now_.insert(fmt::format("v{}", since));
}

bool Facts::take(const FuzzStep& step) {
  std::set<std::string> next = now_;
  for (const std::string_view word : split(step.facts, ' ')) {
    if (word.empty()) continue;
    const std::string fact(word.substr(1));
    if (word == "undo") {
      next = before_transaction_;
    } else if (word[0] == '+') {
      next.insert(fact);
    } else if (word[0] == '-') {
      std::erase_if(next,
                    [&](const std::string& one) { return (one + ".").starts_with(fact + "."); });
    } else if (word[0] == '!' ? holds(fact) : !holds(std::string(word))) {
      return false;
    }
  }
  if (!holds("tx")) before_transaction_ = now_;
  now_ = std::move(next);
  return true;
}

FuzzInput valid_part(const FuzzInput& input, unsigned version) {
  Facts facts(version);
  FuzzInput valid;
  std::ranges::copy_if(input, std::back_inserter(valid),
                       [&](const FuzzStep& step) { return facts.take(step); });
  return valid;
}

std::vector<std::string> options_of(const FuzzInput& input) {
  std::vector<std::string> words;
  for (const FuzzStep& step : input) {
    if (!step.is_option()) continue;
    for (const std::string_view word : split(step.text, ' ')) words.emplace_back(word);
  }
  return words;
}

std::string script_of(const FuzzInput& input, bool with_facts) {
  std::string script;
  bool is_new_session = true;
  for (const FuzzStep& step : input) {
    const bool is_comment = step.text.starts_with("--");
    if (!is_comment && std::exchange(is_new_session, false)) script += kGoOn;
    if (with_facts) script += fmt::format("{} {}\n", kFactsComment, step.facts);
    script += step.text + "\n";
    is_new_session |= is_comment || step.text.starts_with("\\c ");
  }
  return script;
}

FuzzInput input_in(std::string_view script) {
  FuzzInput input;
  const std::vector<std::string_view> lines = lines_of(script);
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    if (!lines[i].starts_with(kFactsComment)) continue;
    input.push_back(
        {std::string(lines[i + 1]), std::string(trim(lines[i].substr(kFactsComment.size())))});
  }
  return input;
}

FuzzInput shrunk(FuzzInput input, unsigned version,
                 const std::function<bool(const FuzzInput&)>& fails) {
  std::vector<FuzzInput> passed;
  for (std::size_t length = std::max<std::size_t>(input.size() / 2, 1); length > 0;) {
    const std::size_t before = input.size();
    // From the end, since later steps need earlier ones.
    for (std::size_t end = input.size(); end > 0;) {
      const std::size_t begin = end - std::min(end, length);
      FuzzInput less = input;
      less.erase(less.begin() + static_cast<std::ptrdiff_t>(begin),
                 less.begin() + static_cast<std::ptrdiff_t>(end));
      less = valid_part(less, version);
      if (std::ranges::count(passed, less) == 0 && fails(less)) {
        input = std::move(less);
      } else {
        passed.push_back(std::move(less));
      }
      end = begin;
    }
    if (length > 1 || input.size() == before) length /= 2;
  }
  return input;
}

}  // namespace walcrash::postgres
