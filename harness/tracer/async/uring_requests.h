// What each request of io_uring is as an ordinary call.
#pragma once

#include <optional>

#include "walcrash/tracer/async/detour.h"
#include "walcrash/tracer/async/uring_abi.h"
#include "walcrash/tracer/tracee.h"

namespace walcrash::tracer::uring {

// Whether it uses `fd` only to start a path from, or not at all.
bool works_on_paths(const Sqe& sqe);
// Whether it would read or change the file of `fd`, or sync or close it.
bool uses_descriptor(const Sqe& sqe);
bool is_write(const Sqe& sqe);

// None if there is no such call. `fd` stands for the request's own, which may be a registered one.
std::optional<Invocation> ordinary_call(const Tracee& tracee, const Invocation& from,
                                        const Sqe& sqe, int fd);

// Whether this result cancels the requests that are linked behind. In io_uring/ of the kernel, only
// these set the flag: an fsync or a rename that fails does not.
bool breaks_link(const Tracee& tracee, const Invocation& ordinary, std::int64_t result);

}  // namespace walcrash::tracer::uring
