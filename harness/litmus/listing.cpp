#include "walcrash/litmus/listing.h"

#include <algorithm>
#include <array>

#include <boost/filesystem/path.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::litmus {
namespace {

constexpr std::size_t kMaxPath = 200;
// What follows a path, by trace::FileType.
constexpr std::array<std::string_view, 4> kSuffixes{"=", "/", ":symlink", ":fifo"};

bool is_capital(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_name_character(char c) {
  return is_capital(c) || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') ||
         std::string_view("._-").find(c) != std::string_view::npos;
}

}  // namespace

std::uint32_t usual_mode(trace::FileType type) {
  if (type == trace::FileType::kSymlink) return 0777;
  return type == trace::FileType::kDirectory ? kDirectoryMode : kFileMode;
}

void mask_stale(std::span<char> bytes) {
  for (char& byte : bytes) {
    if (byte != '\0' && !is_capital(byte)) byte = kStaleByte;
  }
}

std::string path_in(std::string_view directory, std::string_view name) {
  return directory.empty() ? std::string(name) : fmt::format("{}/{}", directory, name);
}

std::string parse_path(std::string_view word) {
  if (word.size() > kMaxPath) fail("a path has at most {} characters", kMaxPath);
  for (const std::string_view name : split(word, '/')) {
    if (name.empty() || name == "." || name == ".." ||
        !std::ranges::all_of(name, is_name_character)) {
      fail("'{}' is not a path such as d/f, of letters, digits, '.', '_' and '-'", word);
    }
  }
  return std::string(word);
}

std::uint64_t parse_size(std::string_view word) {
  return whole_number(word, 0, kMaxFileSize);
}

std::uint32_t parse_mode(std::string_view word) {
  const auto mode = parse_number<std::uint32_t>(word, 8);
  if (!mode || *mode > 0777) fail("'{}' is not a mode such as 600", word);
  return *mode;
}

std::string parse_content(std::string_view word) {
  std::string content;
  if (word.empty()) return content;
  for (const std::string_view run : split(word, '+')) {
    if (run.size() < 3 || run[1] != '*' ||
        !(is_capital(run[0]) || run[0] == '0' || run[0] == kStaleByte)) {
      fail("'{}' is not content such as A*100+0*3996: runs of a capital letter, or of zeros", word);
    }
    content.append(parse_size(run.substr(2)), run[0] == '0' ? '\0' : run[0]);
    if (content.size() > kMaxFileSize) fail("a file holds at most {} bytes", kMaxFileSize);
  }
  return content;
}

Listing::value_type parse_node(std::string_view word) {
  const std::size_t at = word.find('@');
  const std::string_view body = word.substr(0, at);
  const std::size_t end = std::min(body.find_first_of("=:"), body.size() - 1);
  const auto* suffix = std::ranges::find_if(kSuffixes, [&](std::string_view one) {
    return !body.empty() && (one == "=" ? body[end] == '=' : body.substr(end) == one);
  });
  if (suffix == kSuffixes.end()) {
    fail("'{}' is neither a file such as f=A*100 nor a directory such as d/", word);
  }
  Node node{.type = static_cast<trace::FileType>(suffix - kSuffixes.begin())};
  node.mode = usual_mode(node.type);
  if (*suffix == "=") node.content = parse_content(body.substr(end + 1));
  if (at != std::string_view::npos) {
    node.has_attribute = word.ends_with('x');
    word.remove_suffix(node.has_attribute ? 1 : 0);
    node.mode = parse_mode(word.substr(at + 1));
  }
  return {parse_path(body.substr(0, end)), std::move(node)};
}

Listing parse_listing(Words words) {
  Listing listing;
  for (const std::string_view word : words) {
    const auto [node, is_new] = listing.insert(parse_node(word));
    if (!is_new) fail("'{}' is listed twice", node->first);
  }
  for (const auto& [path, node] : listing) {
    const std::string directory = boost::filesystem::path(path).parent_path().string();
    if (!directory.empty() && !(listing.contains(directory) && listing[directory].is_directory())) {
      fail("'{}' needs its directory: add {}/", path, directory);
    }
  }
  return listing;
}

std::string content_text(std::string_view content) {
  std::vector<std::string> runs;
  while (!content.empty()) {
    const std::size_t length = std::min(content.find_first_not_of(content[0]), content.size());
    runs.push_back(fmt::format("{}*{}", content[0] == '\0' ? '0' : content[0], length));
    content.remove_prefix(length);
  }
  return fmt::to_string(fmt::join(runs, "+"));
}

std::string listing_text(const Listing& listing) {
  std::vector<std::string> words;
  for (const auto& [path, node] : listing) {
    std::string word =
        fmt::format("{}{}{}", path, kSuffixes.at(index_of(node.type)), content_text(node.content));
    if (node.mode != usual_mode(node.type) || node.has_attribute) {
      word += fmt::format("@{:o}{}", node.mode, node.has_attribute ? "x" : "");
    }
    words.push_back(std::move(word));
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace walcrash::litmus
