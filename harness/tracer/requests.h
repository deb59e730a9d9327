// What a call's arguments ask for. It takes only their numbers, so the recorder and the importer
// read a call alike.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "walcrash/trace/roots.h"
#include "walcrash/tracer/calls.h"

namespace walcrash::tracer {

// RWF_ATOMIC, which older headers lack.
constexpr int kAtomicWrite = 0x40;

// Whether a symlink at the end of `path`, the first operand, is followed.
bool follows_link(const Invocation& call, int open_flags, std::string_view path);

// Whether a write with these O_ and RWF_ flags goes to the end. On Linux, even a pwrite does.
bool appends(int open_flags, int write_flags);

// The addresses that a call on memory affects.
trace::Range whole_pages(const Invocation& call, std::uint64_t page_size);

// For Op::kFallocate. None if its mode is not modelled.
std::optional<trace::Allocate> allocation_of(const Invocation& call, trace::InodeId file);

// For a sync call other than msync, on `file`. None if its range is not valid.
std::optional<trace::Sync> sync_of(const Invocation& call, trace::InodeId file,
                                   const trace::Roots& roots);

// Whether a sync's error means that data was not written back, rather than that it did not start.
bool is_write_error(int error);

}  // namespace walcrash::tracer
