#include "walcrash/litmus/answers.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::litmus {
namespace {

// A misspelled model would otherwise be an expectation that is never checked.
void require_known_models(const Case& test, const std::vector<model::Model>& models) {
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

}  // namespace

std::vector<Answered> answer_all(const std::vector<Case>& tests,
                                 const std::vector<model::Model>& models) {
  std::vector<Answered> all;
  for (const Case& test : tests) {
    if (!test.claim) fail("{} claims nothing; add an 'always' or a 'finally' line", test.name);
    require_known_models(test, models);
    all.push_back({test});
    for (const model::Model& model : models) {
      all.back().answers.push_back({model.name,
                                    CrashStates(test.workload, model).refute(*test.claim),
                                    test.claim->expected(model.name)});
    }
  }
  return all;
}

}  // namespace walcrash::litmus
