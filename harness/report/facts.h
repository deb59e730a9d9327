// The wording of findings and scopes, shared by the text and HTML reports.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/result/result.h"

namespace walcrash::report {

// One labelled statement. Its text may hold any bytes.
struct Fact {
  std::string_view label;  // empty where it continues the one before
  std::string text;
  bool verbatim = false;  // a command or a line of output: never wrapped

  bool operator==(const Fact&) const = default;
};

// How much of a long list is shown.
struct Caps {
  std::size_t items = 0;
  std::size_t output_lines = 0;
};

// A mark or a line of output, cut short if it is very long.
std::string clipped(std::string_view text);

// As in "call 3, rename t to f, by mv[4711]".
std::string call_text(const result::Call& call);

std::vector<Fact> facts(const result::Finding& finding, Caps caps);

// What the run did, and what the verdict does and does not cover.
std::vector<Fact> facts(const result::Result& result, Caps caps);

// What it means that every state of a rung passed, as a sentence that can be quoted.
std::string_view promise(result::Rung rung);

// It starts with "confirmed" or "not seen".
std::string confirmation_text(const result::Confirmation& real);

// A line for a command that was bounded, and would have exited 0 with this rung; empty for none.
std::string cover_advice(result::Rung passing);

// As in "PostgreSQL 15.18, with fsync=off"; empty if nothing is known of the program.
std::string program_text(const result::Tested& tested);
// The versions, the settings and the rungs of these results, each once.
std::vector<Fact> tested_facts(std::span<const result::Result> results);

// As in "9 crash points, 83 checker runs, 0.4 s".
std::string effort(const result::Result& result);

// As in "replace under linux", or "under linux" without a name.
std::string subject(const result::Result& result);

}  // namespace walcrash::report
