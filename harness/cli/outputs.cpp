#include "walcrash/cli/outputs.h"

#include <algorithm>

#include <fmt/core.h>

#include "walcrash/base/error.h"
#include "walcrash/report/facts.h"
#include "walcrash/report/html.h"
#include "walcrash/report/json.h"
#include "walcrash/report/text.h"
#include "walcrash/result/merge.h"
#include "walcrash/scenario/placement.h"

namespace walcrash::cli {
namespace {

std::vector<report::TestCase> test_cases(std::span<const result::Result> results) {
  std::vector<report::TestCase> cases;
  for (const result::Result& result : results) {
    cases.push_back(report::test_case(result));
    if (result::exit_code(result::verdict_past_accepted(result)) == 0) {
      cases.back().outcome = report::TestCase::Outcome::kPassed;
    }
  }
  return cases;
}

}  // namespace

std::shared_ptr<Outputs> Outputs::add_to(Verb& verb) {
  auto outputs = std::make_shared<Outputs>(verb.name);
  const auto add = [&](Target Outputs::* member, std::string help) {
    verb.options.push_back({
        .names = ((*outputs).*member).option,
        .value = "FILE",
        .help = std::move(help),
        .take =
            [outputs, member](const std::string& path) {
              Target& target = (*outputs).*member;
              target.path = path;
              target.file.emplace(path);
            },
        .is_output = true,
    });
  };
  add(&Outputs::json_, "Write the results as JSON");
  add(&Outputs::html_, "Write the results as one self-contained page");
  add(&Outputs::junit_, "Write the results as JUnit XML");
  return outputs;
}

void Outputs::keep_out_of(const std::string& directory) const {
  for (const Target* target : {&json_, &html_, &junit_}) {
    if (target->file) scenario::require_outside(directory, target->path, target->option);
  }
}

void Outputs::watch(explore::Options& options) {
  options.progress = [this](const explore::Progress& progress) { progress_.show(progress); };
  options.announce = [this](std::string_view sentence) {
    progress_.clear();
    complain(sentence);
  };
}

void Outputs::print(std::string_view text) {
  progress_.clear();
  cli::print(text);
}

void Outputs::write(std::span<const result::Result> results, const Extras& extras) {
  progress_.clear();
  const auto cases = [&] { return extras.cases ? *extras.cases : test_cases(results); };
  if (json_.file) {
    report::Json document = extras.json ? *extras.json : report::json(results);
    if (deal_) {
      const int code = extras.exit_code.value_or(results.empty() ? 0 : exit_code(results));
      document = report::shard_report(std::move(document), *deal_, {code, cases()});
    }
    json_.file->write(document.dump());
  }
  if (html_.file) html_.file->write(report::html(title_, as_shown(results), extras.grids));
  if (junit_.file) junit_.file->write(report::junit(title_, cases()));
  throw_if_interrupted();
  for (Target* target : {&json_, &html_, &junit_}) {
    if (target->file) target->file->commit();
  }
}

int Outputs::conclude(std::span<const result::Result> results, const Extras& extras) {
  write(results, extras);
  print(report::text(as_shown(results), style()));
  if (!deal_ && exit_code(results) != 0) {
    result::Rung passing = result::Rung::kAll;
    for (const result::Result& result : results) passing = std::min(passing, passing_cover(result));
    print(report::cover_advice(passing));
  }
  return leave(exit_code(results));
}

int Outputs::leave(int code) {
  if (!deal_) return code;
  print(fmt::format("This is shard {} of {}; `walcrash merge` gives the verdict of all.\n",
                    deal_->shard.index, deal_->shard.count));
  return code == 0 ? result::exit_code(result::Verdict::kBounded) : code;
}

std::vector<result::Result> Outputs::as_shown(std::span<const result::Result> results) const {
  std::vector shown(results.begin(), results.end());
  if (deal_) std::ranges::for_each(shown, result::withhold_proof);
  return shown;
}

int exit_code(std::span<const result::Result> results) {
  result::Verdict worst = results.empty() ? result::Verdict::kBounded : result::Verdict::kProved;
  for (const result::Result& result : results) {
    worst = std::max(worst, result::verdict_past_accepted(result));
  }
  return result::exit_code(worst);
}

}  // namespace walcrash::cli
