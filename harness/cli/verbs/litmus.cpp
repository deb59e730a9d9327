#include "walcrash/cli/verbs.h"

namespace walcrash::cli {

void add_litmus(Verb& program) {
  Verb& verb =
      program.add_verb("litmus", "Print the table of litmus tests against models",
                       "walcrash litmus replace-no-sync --model ext4 --model ext4-journal");
  auto& tests = verb.keep<std::vector<std::string>>();
  auto& models = verb.keep<std::vector<std::string>>(1, "all");
  auto& markdown = verb.keep<bool>();
  verb.arguments("TEST", "Built-in tests or files of tests, to show in full (default: the table)",
                 tests);
  verb.option("--model", "MODEL", "A model's name or a model file (default: all)", models);
  verb.flag("--markdown", "Print just the table, as Markdown", markdown);
  auto& outputs = verb.keep<Outputs>(verb);
  verb.run = [&] {
    using enum report::LitmusForm;
    const auto answers = litmus::answer_all(
        tests.empty() ? litmus::builtin_litmus_tests() : litmus::load_cases(tests),
        model::load_all(models));
    const report::LitmusForm plain = tests.empty() ? kTable : kInFull;
    return outputs.deliver(report::report_of(answers, markdown ? kMarkdown : plain, style()));
  };
}

}  // namespace walcrash::cli
