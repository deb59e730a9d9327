// Reads real directories and sparse files. `what` names the file in an error.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "walcrash/trace/injector.h"
#include "walcrash/tracer/resolve.h"

namespace walcrash::record {

// None if we may not read it; errno says why.
Fd open_for_reading(const tracer::Handle& file);
struct stat status_now(const tracer::Handle& file);
bool is_later(timespec time, timespec than);
// In nanoseconds since 1970.
std::int64_t modified_at(const struct stat& status);
// With its extended attributes. One that has become unreadable keeps its value in `known`.
trace::Permissions permissions_of(const tracer::Handle& file, const struct stat& status,
                                  trace::Names& names, std::string_view what,
                                  trace::NameId known = {});
// For a call that writes or allocates `range`. `status` is the file's, before that.
trace::Claim claim_of(trace::InodeId inode, const struct stat& status, trace::Range range);

// "a" and "b" give "a/b"; "." and "b" give "b".
std::string child_path(std::string_view directory, std::string_view name);

// Its type, permissions, time and target, without data or entries. Refuses a device.
trace::Inode inode_of(const tracer::Handle& file, trace::Names& names, std::string_view what,
                      trace::NameId known = {});

// The parts of the first `size` bytes that are not holes, in order.
std::vector<trace::Range> data_ranges(int fd, std::uint64_t size);

// Hands over, in order, each stretch of the first `size` bytes of the file that differs from what
// the tree has. Equal bytes lie inside a stretch only where no whole sector is equal.
void for_each_difference(int fd, std::uint64_t size, const trace::Tree& tree, trace::InodeId inode,
                         const std::function<void(std::uint64_t, std::string_view)>& found);

}  // namespace walcrash::record
