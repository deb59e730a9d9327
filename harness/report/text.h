// Results for a terminal or a mail. Long lists and outputs are cut short; JSON has them whole.
#pragma once

#include <span>
#include <string>

#include "walcrash/report/facts.h"
#include "walcrash/report/style.h"
#include "walcrash/result/result.h"

namespace walcrash::report {

// Indented lines, each after its label.
std::string text(std::span<const Fact> facts, TextStyle style);

// One line: the verdict, the name, the model and the size of the search.
std::string headline(const result::Result& result, TextStyle style);

// One finding, under `title`, as in "Finding 1 of 2".
std::string text(const result::Finding& finding, std::string_view title, TextStyle style);

// One result: its verdict, its findings and its scope.
std::string text(const result::Result& result, TextStyle style);

// Several results, and then the worst verdict. A finding or a scope that repeats is shown once.
std::string text(std::span<const result::Result> results, TextStyle style);

}  // namespace walcrash::report
