#include "walcrash/record/sites/binary.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include <boost/filesystem/path.hpp>
#include <fmt/format.h>

#include "walcrash/base/hash.h"
#include "walcrash/tracer/machine.h"

namespace walcrash::record {
namespace {

// The standard search for debug files would also ask a debuginfod server.
constexpr Dwfl_Callbacks kCallbacks{.find_debuginfo = dwfl_build_id_find_debuginfo,
                                    .section_address = dwfl_offline_section_address};

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <typename T>
using Malloced = std::unique_ptr<T, Free>;

std::string base_name(const std::string& path) {
  return boost::filesystem::path(path).filename().string();
}

std::optional<std::int64_t> saved_at(Dwarf_Frame* frame, int reg) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, reg, room.data(), &ops, &count) != 0 || count != 2 ||
      ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(ops[1].number);
}

std::optional<FrameRule> read_rule(Dwfl_Module* module, std::uint64_t address,
                                   Dwarf_CFI* (*table_of)(Dwfl_Module*, Dwarf_Addr*)) {
  Dwarf_Addr bias = 0;
  Dwarf_CFI* table = table_of(module, &bias);
  Dwarf_Frame* found = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address - bias, &found) != 0) return {};
  const Malloced<Dwarf_Frame> frame(found);
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(found, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx ||
      (ops->number != tracer::kDwarfFramePointer && ops->number != tracer::kDwarfStackPointer)) {
    return std::nullopt;
  }
  return FrameRule{ops->number == tracer::kDwarfFramePointer,
                   static_cast<std::int64_t>(ops->number2),
                   saved_at(found, dwarf_frame_info(found, nullptr, nullptr, nullptr)),
                   saved_at(found, tracer::kDwarfFramePointer)};
}

Dwarf_Word attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute found{};
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &found), &value);
  return value;
}

// Appends the scopes below `parent` that hold the address, innermost first. libdw's own search does
// not look into namespaces, where clang puts their functions.
void find_scopes(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& scopes, int depth) {
  constexpr int kDeepest = 200;
  Dwarf_Die child{};
  if (depth == kDeepest) return;
  for (int ended = dwarf_child(&parent, &child); ended == 0 && scopes.empty();
       ended = dwarf_siblingof(&child, &child)) {
    find_scopes(child, address, scopes, depth + 1);
    if (dwarf_haspc(&child, address) == 1) scopes.push_back(child);
  }
}

// Whether it is the code of a language's own library, which is compiled into the program.
bool is_of_language(const std::string& file, std::string_view function) {
  constexpr std::array kFolders{"/usr/include/",      "/include/c++/",       "/library/std/src/",
                                "/library/core/src/", "/library/alloc/src/", "/rustc/"};
  constexpr std::array kGoPackages{
      "runtime.", "runtime/",  "internal/", "syscall.", "os.",
      "io.",      "io/",       "bufio.",    "fmt.",     "log.",
      "sync.",    "encoding/", "compress/", "archive/", "golang.org/x/sys/"};
  return std::ranges::any_of(
             kFolders,
             [&](const char* one) { return ("/" + file).find(one) != std::string::npos; }) ||
         std::ranges::any_of(kGoPackages,
                             [&](const char* one) { return function.starts_with(one); });
}

// By the sections that their compilers leave.
bool is_go_or_rust(Elf* elf) {
  std::size_t names = 0;
  if (elf == nullptr || elf_getshdrstrndx(elf, &names) != 0) return false;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    const char* name = gelf_getshdr(section, &header) != nullptr
                           ? elf_strptr(elf, names, header.sh_name)
                           : nullptr;
    const std::string_view known = name != nullptr ? name : "";
    if (known == ".go.buildinfo") return true;
    const Elf_Data* data = known == ".comment" ? elf_getdata(section, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr &&
        std::string_view(static_cast<const char*>(data->d_buf), data->d_size).find("rustc") !=
            std::string_view::npos) {
      return true;
    }
  }
  return false;
}

std::vector<std::string> read_sources(Dwarf_Die* unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(unit, address);
  const char* file = dwarf_linesrc(row, nullptr, nullptr);
  int line = 0;
  if (file == nullptr || dwarf_lineno(row, &line) != 0) return {};
  std::vector<std::string> out;
  const auto add = [&](const char* function) {
    if (file == nullptr || is_of_language(file, function == nullptr ? "" : function)) return;
    const std::string place = fmt::format("{}:{}", base_name(file), line);
    out.push_back(function == nullptr ? place : fmt::format("{} at {}", function, place));
  };

  std::vector<Dwarf_Die> scopes;
  find_scopes(*unit, address, scopes, 0);
  for (Dwarf_Die& scope : scopes) {
    const int tag = dwarf_tag(&scope);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) continue;
    add(dwarf_diename(&scope));
    Dwarf_Files* files = nullptr;
    if (tag == DW_TAG_subprogram || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return out;
    file = dwarf_filesrc(files, attribute(scope, DW_AT_call_file), nullptr, nullptr);
    line = static_cast<int>(attribute(scope, DW_AT_call_line));
  }
  add(nullptr);
  return out;
}

}  // namespace

Binary::Binary(const std::string& path) : dwfl_(dwfl_begin(&kCallbacks), dwfl_end) {
  const std::string name = base_name(path);
  hash_ = hash_bytes(name);
  for (const char* runtime : {"libc.so", "libc-", "libpthread", "libstdc++", "libc++", "ld-"}) {
    is_runtime_ = is_runtime_ || name.starts_with(runtime);
  }
  if (!dwfl_ || !path.starts_with('/')) return;
  module_ = dwfl_report_elf(dwfl_.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(dwfl_.get(), nullptr, nullptr);
  Dwarf_Addr bias = 0;
  holds_runtime_ = module_ != nullptr && is_go_or_rust(dwfl_module_getelf(module_, &bias));
}

const std::optional<FrameRule>& Binary::rule(std::uint64_t offset) {
  const auto [known, added] = rules_.try_emplace(offset);
  if (const auto address = added ? address_of(offset) : std::nullopt) {
    known->second = read_rule(module_, *address, dwfl_module_eh_cfi);
    if (!known->second && !is_runtime_) {
      known->second = read_rule(module_, *address, dwfl_module_dwarf_cfi);
    }
  }
  return known->second;
}

const std::vector<std::string>& Binary::sources(std::uint64_t offset) {
  const auto [known, added] = sources_.try_emplace(offset);
  const auto address = added && !is_runtime_ ? address_of(offset) : std::nullopt;
  if (!address) return known->second;
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module_, *address, &bias);
  const auto holds_it = [&] { return dwarf_haspc(unit, *address - bias) == 1; };
  if (unit == nullptr || !holds_it()) {
    // clang writes no index of addresses.
    unit = dwfl_module_nextcu(module_, nullptr, &bias);
    while (unit != nullptr && !holds_it()) unit = dwfl_module_nextcu(module_, unit, &bias);
  }
  if (unit != nullptr) known->second = read_sources(unit, *address - bias);
  return known->second;
}

std::optional<std::uint64_t> Binary::address_of(std::uint64_t offset) const {
  Dwarf_Addr bias = 0;
  Elf* elf = module_ == nullptr ? nullptr : dwfl_module_getelf(module_, &bias);
  GElf_Phdr segment{};
  for (int i = 0; elf != nullptr && gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
      return offset - segment.p_offset + segment.p_vaddr + bias;
    }
  }
  return std::nullopt;
}

}  // namespace walcrash::record
