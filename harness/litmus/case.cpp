#include "walcrash/litmus/case.h"

#include <algorithm>

#include <boost/filesystem/path.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/embedded.h"
#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/litmus/trace_builder.h"

namespace walcrash::litmus {

std::span<const EmbeddedFile> litmus_files();

namespace {

constexpr std::size_t kMaxOperations = 100;
constexpr std::size_t kMaxTextBytes = std::size_t{16} << 20U;
// Content is held unpacked, and a few characters can stand for a megabyte.
constexpr std::size_t kMaxContentBytes = std::size_t{1} << 30U;

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size()))) {
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  }
  return words;
}

Condition parse_condition(std::string_view word) {
  if (word.starts_with('!')) return {.path = parse_path(word.substr(1)), .exists = false};
  if (word.find_first_of("=@:") == std::string_view::npos && !word.ends_with('/')) {
    return {.path = parse_path(word)};
  }
  auto [path, node] = parse_node(word);
  return {.path = path, .node = std::move(node)};
}

// Takes a file line by line. Its errors leave the place to the caller.
class Reader {
 public:
  explicit Reader(std::string first_name) : first_name_(std::move(first_name)) {}

  void take(std::string_view keyword, Words rest) {
    choose("keyword", keyword, split("case asks start do always finally yes no seen", ' '));
    if (rest.empty() && keyword != "start") fail("something must follow '{}'", keyword);
    if (keyword == "case") {
      if (rest.size() > 1) fail("a case's name is one word");
      return begin_case(std::string(rest[0]));
    }
    if (cases_.empty()) begin_case(first_name_);
    if (keyword == "start") return take_start(rest);
    if (keyword == "do") return take_op(rest);
    if (keyword == "seen") return take_sighting(rest);

    if (!current().claim) current().claim.emplace();
    Claim& claim = *current().claim;
    if (keyword == "asks") {
      claim.question = fmt::to_string(fmt::join(rest, " "));
    } else if (keyword == "yes" || keyword == "no") {
      take_models(rest, claim, keyword == "yes");
    } else {
      take_outcomes(rest, claim, keyword == "always");
    }
  }

  std::vector<Case> finish() {
    if (cases_.empty()) fail("the file holds no case; a case needs a 'do' line");
    end_case();
    return std::move(cases_);
  }

 private:
  Case& current() { return cases_.back(); }

  void begin_case(std::string name) {
    if (!cases_.empty()) end_case();
    cases_.push_back({.name = std::move(name)});
    builder_.reset();
  }

  void end_case() {
    if (current().workload.ops.empty()) fail("case '{}' ends without a 'do' line", current().name);
    if (current().claim && current().claim->outcomes.empty()) {
      fail("case '{}' ends without an 'always' or a 'finally' line", current().name);
    }
  }

  void hold(std::string_view content) {
    content_bytes_ += content.size();
    if (content_bytes_ > kMaxContentBytes) fail("the file describes too much content; split it");
  }

  Listing take_listing(Words words) {
    for (const std::string_view word : words) hold(parse_node(word).second.content);
    return parse_listing(words);
  }

  void take_start(Words words) {
    if (builder_) fail("'start' comes once, before the first 'do'");
    current().workload.start = take_listing(words);
    builder_.emplace(current().workload.start);
  }

  void take_op(Words words) {
    if (!builder_) take_start({});
    std::vector<Operation>& ops = current().workload.ops;
    if (ops.size() == kMaxOperations) fail("a case has at most {} calls", kMaxOperations);
    builder_->add(ops.emplace_back(parse_operation(words)));
    hold(ops.back().data);
  }

  void take_outcomes(Words words, Claim& claim, bool always) {
    if (!claim.outcomes.empty()) fail("a case has one claim; join its outcomes with ' | '");
    claim.always = always;
    claim.outcomes.emplace_back();
    for (const std::string_view word : words) {
      if (word == "|") {
        claim.outcomes.emplace_back();
      } else if (const auto& node =
                     claim.outcomes.back().emplace_back(parse_condition(word)).node) {
        hold(node->content);
      }
    }
    if (std::ranges::any_of(claim.outcomes, [](const auto& all) { return all.empty(); })) {
      fail("each side of '|' needs a condition");
    }
  }

  static void take_models(Words words, Claim& claim, bool holds) {
    for (const std::string_view word : words) {
      if (claim.expected(std::string(word))) fail("'{}' has an answer already", word);
      (holds ? claim.yes : claim.no).emplace_back(word);
    }
  }

  // As in `f=A*100 on ext4,xfs:0-2 btrfs:0-1`.
  void take_sighting(Words words) {
    const auto on = std::ranges::find(words, "on");
    if (words.end() - on < 2) fail("write this line as: seen TREE on FILESYSTEM:FIRST-LAST");
    for (const std::string_view word : Words(on + 1, words.end())) {
      const std::size_t colon = word.find(':');
      const std::vector<std::string_view> ends = split(word.substr(colon + 1), '-');
      const auto first = parse_number(ends.front());
      const auto last = parse_number(ends.back());
      const std::size_t ops = current().workload.ops.size();
      if (ends.size() != 2 || !first || !last || *first > *last || *last > ops) {
        fail("'{}' is not FILESYSTEM:FIRST-LAST, within the {} above", word, counted(ops, "call"));
      }
      for (const std::string_view name : split(word.substr(0, colon), ',')) {
        choose("filesystem", name, kFilesystems);
        current().sightings.push_back(
            {std::string(name), *first, *last, take_listing({words.begin(), on})});
      }
    }
  }

  std::string first_name_;
  std::vector<Case> cases_;
  std::optional<TraceBuilder> builder_;  // finds an op that cannot succeed, at its line
  std::size_t content_bytes_ = 0;
};

}  // namespace

std::optional<bool> Claim::expected(const std::string& model) const {
  if (std::ranges::find(yes, model) != yes.end()) return true;
  if (std::ranges::find(no, model) != no.end()) return false;
  return std::nullopt;
}

std::vector<Case> parse_cases(std::string_view text, const std::string& source) {
  Reader reader(boost::filesystem::path(source).stem().string());
  std::size_t number = 0;
  try {
    for (const std::string_view line : lines_of(text)) {
      ++number;
      if (line.find('\0') != std::string_view::npos) fail("this is not text; save it as UTF-8");
      const std::vector<std::string_view> words = words_of(line.substr(0, line.find('#')));
      if (!words.empty()) reader.take(words[0], Words(words).subspan(1));
    }
    return reader.finish();
  } catch (const Error& error) {
    fail("{}:{}: {}", source, std::max<std::size_t>(number, 1), error.what());
  }
}

std::string observation_text(const Case& observed) {
  std::string text = fmt::format("case {}\n", observed.name);
  const Program& workload = observed.workload;
  if (!workload.start.empty()) text += fmt::format("start {}\n", listing_text(workload.start));
  for (const Operation& op : workload.ops) text += fmt::format("do {}\n", operation_text(op));

  using Moments = std::pair<std::size_t, std::size_t>;
  std::map<std::string, std::map<Moments, std::vector<std::string>>> by_tree;
  for (const Sighting& seen : observed.sightings) {
    by_tree[listing_text(seen.tree)][{seen.first, seen.last}].push_back(seen.filesystem);
  }
  for (const auto& [tree, by_moments] : by_tree) {
    text += tree.empty() ? "seen on" : fmt::format("seen {} on", tree);
    for (const auto& [moments, filesystems] : by_moments) {
      text += fmt::format(" {}:{}-{}", fmt::join(filesystems, ","), moments.first, moments.second);
    }
    text += '\n';
  }
  return text;
}

std::vector<Case> builtin_litmus_tests() {
  std::vector<Case> tests;
  for (const EmbeddedFile& file : litmus_files()) {
    std::ranges::move(parse_cases(file.text, std::string(file.name)), std::back_inserter(tests));
  }
  return tests;
}

std::vector<Case> load_cases(const std::vector<std::string>& names_or_paths) {
  const std::vector<Case> builtin = builtin_litmus_tests();
  std::vector<std::string> names;
  for (const Case& test : builtin) names.push_back(test.name);
  std::vector<Case> cases;
  for (const std::string& wanted : names_or_paths) {
    if (const auto test = std::ranges::find(builtin, wanted, &Case::name); test != builtin.end()) {
      cases.push_back(*test);
      continue;
    }
    std::string text;
    try {
      text = read_file(wanted, kMaxTextBytes);
    } catch (const Error&) {
      if (wanted.find_first_of("/.") != std::string::npos) throw;
      fail("'{}' is neither a file nor a litmus test; did you mean '{}'?", wanted,
           nearest(wanted, names));
    }
    std::ranges::move(parse_cases(text, wanted), std::back_inserter(cases));
  }
  return cases;
}

}  // namespace walcrash::litmus
