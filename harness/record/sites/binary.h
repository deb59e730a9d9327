// A program or a library, read through libdw. Places in it are offsets in its file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

struct Dwfl;
struct Dwfl_Module;

namespace walcrash::record {

// How to get from a frame to its caller's.
struct FrameRule {
  bool from_frame_pointer = false;  // else from the stack pointer
  std::int64_t caller_stack = 0;    // added to that pointer
  // Where the caller's values are saved, from its stack pointer. Empty if still in the register.
  std::optional<std::int64_t> return_address;
  std::optional<std::int64_t> frame_pointer;
};

// One that cannot be read has no rules and no sources. It never uses the network.
class Binary {
 public:
  explicit Binary(const std::string& path);

  // Of its base name, which stays when it is installed elsewhere.
  std::uint64_t hash() const { return hash_; }
  // Whether the place is in the C or C++ library or the loader, or in the library of Go or Rust.
  bool is_runtime(std::uint64_t offset) {
    return is_runtime_ || (holds_runtime_ && sources(offset).empty());
  }
  const std::optional<FrameRule>& rule(std::uint64_t offset);
  // As in "durable_rename at fd.c:731": the innermost inlined function first. The system's runtime
  // libraries and headers are left out.
  const std::vector<std::string>& sources(std::uint64_t offset);

 private:
  std::optional<std::uint64_t> address_of(std::uint64_t offset) const;

  std::uint64_t hash_ = 0;
  bool is_runtime_ = false;
  bool holds_runtime_ = false;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl_;
  Dwfl_Module* module_ = nullptr;
  std::unordered_map<std::uint64_t, std::optional<FrameRule>> rules_;
  std::unordered_map<std::uint64_t, std::vector<std::string>> sources_;
};

}  // namespace walcrash::record
