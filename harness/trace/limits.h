// The bounds of a trace that can be saved and loaded. docs/formats.md lists them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace walcrash::trace {

constexpr std::uint64_t kMaxEvents = 20'000'000;
constexpr std::uint64_t kMaxItems = 5'000'000;  // of any other list: inodes, names, sites, extents
constexpr std::uint64_t kMaxString = std::uint64_t{1} << 20U;
constexpr std::uint64_t kMaxStructure = std::uint64_t{1} << 30U;  // all but the payloads, encoded
constexpr std::uint64_t kMaxPayloads = std::uint64_t{1} << 40U;
constexpr std::uint64_t kMaxMarkBytes = std::uint64_t{1} << 30U;  // all the marks together
constexpr std::uint64_t kMaxFileSize = std::uint64_t{1} << 50U;
constexpr std::size_t kMaxNameLength = 1024;
constexpr std::size_t kMaxTargetLength = 4095;
constexpr std::size_t kMaxDirectories = 64;  // under test
constexpr std::uint32_t kMaxDepth = 4096;

}  // namespace walcrash::trace
