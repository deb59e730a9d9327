// Extended attributes. A set of them is one string in Trace::names, so that Permissions stays a
// small value, and equal sets have equal ids.
#pragma once

#include <map>
#include <string>

#include "walcrash/trace/trace.h"

namespace walcrash::trace {

// By name, as in "user.checksum". A value is any bytes.
using Attributes = std::map<std::string, std::string>;

// False for the labels that a machine's security modules put on files by themselves.
bool is_recorded_attribute(std::string_view name);

// The empty set is NameId{0}.
NameId intern_attributes(Names& names, const Attributes& attributes);
// Throws Error if `id` stands for no set.
Attributes attributes_of(const Names& names, NameId id);

}  // namespace walcrash::trace
