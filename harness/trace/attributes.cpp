#include "walcrash/trace/attributes.h"

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::trace {

bool is_recorded_attribute(std::string_view name) {
  return !name.empty() && name != "security.selinux" && name != "security.ima" &&
         name != "security.evm" && !name.starts_with("security.SMACK");
}

// For each attribute: its name, a zero byte, the value's length in decimal, a zero byte, the value.
NameId intern_attributes(Names& names, const Attributes& attributes) {
  std::string text;
  for (const auto& [name, value] : attributes) {
    text += name + '\0' + std::to_string(value.size()) + '\0' + value;
  }
  return names.intern(text);
}

Attributes attributes_of(const Names& names, NameId id) {
  std::string_view rest = names[id];
  const auto field = [&] {
    const std::string_view taken = rest.substr(0, rest.find('\0'));
    if (taken.empty() || taken.size() == rest.size()) fail("bad extended attributes");
    rest.remove_prefix(taken.size() + 1);
    return taken;
  };
  Attributes attributes;
  while (!rest.empty()) {
    const std::string_view name = field();
    const auto size = parse_number(field());
    if (!size || *size > rest.size()) fail("bad extended attributes");
    attributes.emplace(name, rest.substr(0, *size));
    rest.remove_prefix(*size);
  }
  return attributes;
}

}  // namespace walcrash::trace
