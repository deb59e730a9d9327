// What the verbs that run scenarios have in common.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "walcrash/cli/outputs.h"
#include "walcrash/cli/verb.h"
#include "walcrash/scenario/scenario.h"

namespace walcrash::cli {

// Adds a repeatable option that names scenarios, and returns where the names will be.
std::shared_ptr<const std::vector<std::string>> add_selection(Verb& verb, std::string option);

// Draws the progress line meanwhile.
scenario::Outcome run_scenario(scenario::Scenario scenario, Outputs& outputs);

// Prints a line for each as it ends.
std::vector<scenario::Outcome> run_scenarios(std::span<const scenario::Scenario> scenarios,
                                             Outputs& outputs);

// Keeps the traces that have findings, and gives those their replay commands.
void make_replayable(std::span<scenario::Outcome> outcomes);

enum class Detail : std::uint8_t { kSurprises, kAll };

// Writes the files, prints the results and a summary, and returns suite::exit_code.
int conclude(std::span<const scenario::Outcome> outcomes, Detail detail, Outputs& outputs);

}  // namespace walcrash::cli
