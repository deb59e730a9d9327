#include <algorithm>

#include <fmt/core.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/litmus/judge.h"

namespace walcrash::cli {
namespace {

using report::Json;
using report::Tone;

struct LitmusRequest {
  std::vector<std::string> models;
  std::shared_ptr<Outputs> outputs;
  std::vector<std::string> tests;
  bool markdown = false;
};

struct Answer {
  std::string model;
  std::optional<litmus::Judge::Counterexample> counterexample;
  std::optional<bool> expected;

  bool holds() const { return !counterexample; }
  bool surprises() const { return expected && *expected != holds(); }
  std::string word() const { return holds() ? "yes" : "no"; }
};

std::string answer_text(const Answer& answer) {
  std::string text = answer.word();
  if (answer.surprises()) text += ", which was not expected";
  if (answer.holds()) return text;
  const std::string tree = litmus::snapshot_text(answer.counterexample->tree);
  return fmt::format("{}: after {} a crash can leave {}", text,
                     counted(answer.counterexample->moment, "call"),
                     tree.empty() ? "nothing" : tree);
}

// A misspelled model would otherwise be an expectation that is never checked.
void require_known_models(const litmus::Case& test, const std::vector<model::Model>& models) {
  std::vector<std::string> known = model::builtin_names();
  for (const model::Model& model : models) known.push_back(model.name);
  for (const auto* names : {&test.claim->yes, &test.claim->no}) {
    for (const std::string& name : *names) {
      if (std::ranges::find(known, name) != known.end()) continue;
      fail("{} expects an answer of '{}'; did you mean '{}'? If not, give its file with --model",
           test.name, name, nearest(name, known));
    }
  }
}

// The table, and the same answers in the forms of the output files.
class LitmusTable {
 public:
  explicit LitmusTable(const std::vector<model::Model>& models) {
    grid_.headings.emplace_back("test");
    for (const model::Model& model : models) grid_.headings.push_back(model.name);
  }

  void add(const litmus::Case& test, const std::vector<Answer>& answers) {
    auto& row = grid_.rows.emplace_back(1, report::GridCell{test.name});
    for (const Answer& answer : answers) {
      const Tone tone = answer.holds() ? Tone::kGood : Tone::kPlain;
      row.push_back(answer.surprises() ? report::GridCell{answer.word() + "!", Tone::kBad}
                                       : report::GridCell{answer.word(), tone});
      json_.emplace_back(Json::Object{{"test", test.name},
                                      {"model", answer.model},
                                      {"holds", answer.holds()},
                                      {"expected", answer.expected ? *answer.expected : Json()}});
      cases_.push_back({.name = test.name + " under " + answer.model});
      if (!answer.surprises()) continue;
      cases_.back().outcome = report::TestCase::Outcome::kFailed;
      cases_.back().message = answer_text(answer);
      surprises_ += printable(cases_.back().name + ": " + cases_.back().message) + "\n";
    }
  }

  const report::Grid& grid() const { return grid_; }
  const std::string& surprises() const { return surprises_; }
  Extras extras() const {
    return {Json::Object{{"as_expected", surprises_.empty()}, {"answers", json_}}, {grid_}, cases_};
  }

 private:
  report::Grid grid_;
  Json::Array json_;
  std::vector<report::TestCase> cases_;
  std::string surprises_;
};

std::string details(const litmus::Case& test, const std::vector<Answer>& answers) {
  std::string out = printable(test.name + ": " + test.claim->question) + "\n";
  if (!test.workload.start.empty()) {
    out += fmt::format("  start {}\n", litmus::snapshot_text(test.workload.start));
  }
  for (const litmus::Op& op : test.workload.ops) out += fmt::format("  do {}\n", op_text(op));
  for (const Answer& answer : answers) {
    out += fmt::format("  {:<17} {}\n", printable(answer.model), answer_text(answer));
  }
  return out + "\n";
}

int litmus(const LitmusRequest& request) {
  const std::vector<std::string>& names = request.models;
  const auto models = model::load_all(names.empty() ? std::vector<std::string>{"all"} : names);
  const bool chosen = !request.tests.empty();
  LitmusTable table(models);
  std::string text;
  for (const auto& test :
       chosen ? litmus::load_cases(request.tests) : litmus::builtin_litmus_tests()) {
    if (!test.claim) fail("{} claims nothing; add an 'always' or a 'finally' line", test.name);
    require_known_models(test, models);
    std::vector<Answer> answers;
    for (const model::Model& model : models) {
      answers.push_back({model.name, litmus::Judge(test.workload, model).refute(*test.claim),
                         test.claim->expected(model.name)});
    }
    table.add(test, answers);
    if (chosen) text += details(test, answers);
  }
  request.outputs->write({}, table.extras());
  if (request.markdown) {
    text = report::markdown(table.grid());
  } else {
    text += report::text(table.grid(), Outputs::style());
    text += "\nyes: every crash state is safe. `walcrash litmus TEST` shows one that is not.\n";
  }
  request.outputs->print(text + table.surprises());
  return table.surprises().empty() ? 0 : 1;
}

}  // namespace

Verb litmus_verb() {
  auto request = std::make_shared<LitmusRequest>();
  Verb verb{
      .name = "litmus",
      .summary = "Print the table of litmus tests against models",
      .example = "walcrash litmus replace-no-sync --model ext4 --model ext4-journal",
      .options = {{.names = "TEST",
                   .help = "Built-in tests or files of tests, to show in full (default: the table)",
                   .take = [request](const std::string& test) { request->tests.push_back(test); },
                   .arity = Option::Arity::kMany},
                  {.names = "--model",
                   .value = "MODEL",
                   .help = "A model's name or a model file (default: all)",
                   .take = [request](const std::string& name) { request->models.push_back(name); },
                   .arity = Option::Arity::kMany},
                  {.names = "--markdown",
                   .help = "Print just the table, as Markdown",
                   .take = [request](const std::string&) { request->markdown = true; },
                   .arity = Option::Arity::kFlag}},
      .run = [request] { return litmus(*request); },
  };
  request->outputs = Outputs::add_to(verb);
  return verb;
}

}  // namespace walcrash::cli
