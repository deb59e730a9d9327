#include "walcrash/postgres/fuzz/generator.h"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "walcrash/base/embedded.h"
#include "walcrash/base/text.h"

namespace walcrash::postgres {

std::span<const EmbeddedFile> fuzz_step_files();

namespace {

constexpr std::uint64_t kTables = 3;
constexpr std::size_t kMostSteps = 30;
constexpr int kMostDraws = 1000;
constexpr std::uint64_t kNovelty = 16;

// Splits at each bar but those of SQL's operator, which has a space on both sides.
std::vector<std::string> alternatives_in(std::string text) {
  boost::replace_all(text, " || ", "\n");
  std::vector<std::string> alternatives;
  for (const std::string_view one : split(text, '|')) {
    alternatives.push_back(boost::replace_all_copy(std::string(one), "\n", " || "));
  }
  return alternatives;
}

}  // namespace

Generator::Generator(std::uint64_t seed, unsigned version, const std::string& given)
    : random_(seed), start_(version) {
  start_.take({.facts = given});
  for (const std::string_view line : lines_of(fuzz_step_files().front().text)) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t space = line.find(' ');
    const std::size_t bar = line.find('|');
    const FuzzStep step{std::string(trim(line.substr(bar + 1))),
                        std::string(trim(line.substr(space, bar - space)))};
    (step.is_option() ? options_ : statements_)
        .push_back({parse_number(line.substr(0, space)).value(), step,
                    step.is_option() ? kNovelty / 4 : kNovelty});
  }
}

FuzzStep Generator::instance_of(FuzzStep step) {
  // The first table is the likeliest, so that steps meet.
  const std::string table = fmt::format("t{}", 1 + below(1 + below(kTables)));
  boost::replace_all(step.text, "$t", table);
  boost::replace_all(step.facts, "$t", table);
  for (std::size_t begin = 0; (begin = step.text.find("<<")) != std::string::npos;) {
    const std::size_t end = step.text.find(">>", begin);
    const auto alternatives = alternatives_in(step.text.substr(begin + 2, end - begin - 2));
    step.text.replace(begin, end + 2 - begin, alternatives[below(alternatives.size())]);
  }
  return step;
}

void Generator::add(bool option, std::uint64_t count, Facts& facts, FuzzInput& input) {
  std::vector<Template>& templates = option ? options_ : statements_;
  const auto odds = [](const Template& one) { return one.weight + one.novelty; };
  for (int draws = 0; count > 0 && draws < kMostDraws; ++draws) {
    std::uint64_t total = 0;
    for (const Template& one : templates) total += odds(one);
    auto drawn = templates.begin();
    for (std::uint64_t rest = below(total); rest >= odds(*drawn); ++drawn) rest -= odds(*drawn);
    FuzzStep step = instance_of(drawn->step);
    if ((!input.empty() && step == input.back()) || !facts.take(step)) continue;
    input.push_back(std::move(step));
    if (option || facts.holds("recorded")) drawn->novelty /= 4;
    --count;
  }
}

FuzzInput Generator::next(const std::vector<FuzzInput>& corpus) {
  Facts facts = start_;
  FuzzInput input;
  const auto take = [&](const FuzzStep& step) {
    if (facts.take(step)) input.push_back(step);
  };
  const FuzzStep commit{"COMMIT;", "tx -tx"};
  if (corpus.empty() || below(3) > 0) {
    add(true, below(3), facts, input);
    add(false, 1 + below(5), facts, input);
    take(commit);
    take({"-- walcrash: record", "!tx !recorded +recorded"});
    add(false, 8 + below(12), facts, input);
  } else {
    add(true, below(2), facts, input);
    for (const FuzzStep& step : corpus[below(corpus.size())]) {
      if (below(6) > 0 && input.size() < kMostSteps) take(step);
      if (!step.is_option() && below(4) == 0) add(false, 1, facts, input);
    }
    add(false, 1 + below(3), facts, input);
  }
  take(commit);
  return input;
}

}  // namespace walcrash::postgres
