// A small directory tree as a value, and its text: `d/ d/f=A*100+0*3996 g=@600 s:symlink`.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "walcrash/trace/trace.h"

namespace walcrash::litmus {

using Words = std::span<const std::string_view>;

// No file of a workload grows beyond this.
constexpr std::uint64_t kMaxFileSize = std::uint64_t{1} << 20U;

constexpr std::uint32_t kFileMode = 0644;
constexpr std::uint32_t kDirectoryMode = 0755;

// Workloads write only capital letters and zeros. This stands for any other byte.
constexpr char kStaleByte = '?';

// Every symlink has this target, and `setxattr` gives this attribute its own name as its value.
constexpr std::string_view kLinkTarget = "nowhere";
constexpr std::string_view kAttribute = "user.walcrash";

// The one that it is made with.
std::uint32_t usual_mode(trace::FileType type);

struct Node {
  trace::FileType type = trace::FileType::kFile;
  std::uint32_t mode = kFileMode;
  bool has_attribute = false;
  std::string content;

  bool is_directory() const { return type == trace::FileType::kDirectory; }
  auto operator<=>(const Node&) const = default;
};

// By path, so that a directory comes before what it holds. The top is left out.
using Listing = std::map<std::string, Node>;

// Replaces each byte that no workload writes with kStaleByte.
void mask_stale(std::span<char> bytes);

// "d/f" from "d" and "f"; the top is "".
std::string path_in(std::string_view directory, std::string_view name);

// These throw an Error that says what is wrong; the caller adds where it stood.
std::string parse_path(std::string_view word);
std::uint64_t parse_size(std::string_view word);
std::uint32_t parse_mode(std::string_view word);
std::string parse_content(std::string_view word);
Listing::value_type parse_node(std::string_view word);
Listing parse_listing(Words words);

std::string content_text(std::string_view content);
std::string listing_text(const Listing& listing);

}  // namespace walcrash::litmus
