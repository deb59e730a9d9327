#include "walcrash/cli/verbs.h"

namespace walcrash::cli {

void add_models(Verb& program) {
  Verb& verb = program.add_verb("models", "List the models, or explain the rules of one",
                                "walcrash models ext4");
  auto& name = verb.keep<std::optional<std::string>>();
  verb.option("NAME", "", "A model's name, or a model file", name);
  verb.run = [&] {
    print(name ? report::model_explanation(model::load(*name), style())
               : report::model_listing(model::load_all({"all"}), style()));
    return 0;
  };
}

}  // namespace walcrash::cli
