// A trace as a stream of bytes, before compression. docs/formats.md gives the layout.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "walcrash/base/error.h"
#include "walcrash/trace/trace.h"

namespace walcrash::trace {

constexpr std::size_t kPieceSize = std::size_t{1} << 20U;

constexpr std::uint64_t kNewestFormat = 2;

// The oldest format that holds all of the trace. It is the one written, so a trace keeps its bytes
// and its digest from release to release.
std::uint64_t format_of(const Trace& trace);

// Hands the stream to `sink` in pieces of kPieceSize bytes; only the last may be shorter.
// Throws Error if a list or a string passes the limits.
void encode(const Trace& trace, const std::function<void(std::string_view)>& sink);

// The stream may be good, but there is no room for its payloads.
class StorageError : public Error {
 public:
  using Error::Error;
};

// `source` returns the next piece, of any size and good until its next call, or an empty one at the
// end. Throws Error unless the stream is one valid trace.
Trace decode(const std::function<std::string_view()>& source, std::uint64_t format);

// Of its fields, with ids and blobs as the numbers that they are.
std::uint64_t hash_of(const Action& action);

}  // namespace walcrash::trace
