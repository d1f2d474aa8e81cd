#include "registry/loading/elf.hpp"

#include <elf.h>

#include <algorithm>
#include <cstddef>

#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

constexpr std::string_view kMagic = ELFMAG "\x02";  // With ELFCLASS64.

template <class Record>
Record ReadAt(std::string_view file, size_t offset) {
  ByteReader reader(file);
  reader.Take(offset);
  return reader.Get<Record>();
}

std::string TextAt(std::string_view file, size_t offset) {
  ByteReader(file).Take(offset);
  return std::string(file.substr(offset, file.find('\0', offset) - offset));
}

std::vector<Elf64_Phdr> SegmentsOf(std::string_view file) {
  const auto header = ReadAt<Elf64_Ehdr>(file, 0);
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  for (size_t i = 0; i < segments.size(); ++i)
    segments[i] = ReadAt<Elf64_Phdr>(file, header.e_phoff + i * header.e_phentsize);
  return segments;
}

size_t OffsetOf(uint64_t address, const std::vector<Elf64_Phdr>& segments) {
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
      return segment.p_offset + (address - segment.p_vaddr);
  }
  Fail("no segment holds the address ", address);
}

Dependencies ReadDependencies(std::string_view file) {
  const std::vector<Elf64_Phdr> segments = SegmentsOf(file);
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return {};
  std::vector<Elf64_Dyn> entries;
  size_t strings = 0;
  do {
    const auto& entry =
        entries.emplace_back(ReadAt<Elf64_Dyn>(file, dynamic->p_offset + entries.size() * sizeof(Elf64_Dyn)));
    if (entry.d_tag == DT_STRTAB) strings = OffsetOf(entry.d_un.d_ptr, segments);
  } while (entries.back().d_tag != DT_NULL);

  Dependencies found;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NEEDED) found.needed.push_back(TextAt(file, strings + entry.d_un.d_val));
    if (entry.d_tag == DT_RPATH) found.rpath = TextAt(file, strings + entry.d_un.d_val);
    if (entry.d_tag == DT_RUNPATH) found.runpath = TextAt(file, strings + entry.d_un.d_val);
  }
  return found;
}

// Also gives the offsets in the file of each symbol, and of the strings that hold its name.
template <class Visit>
void ForEachDynamicSymbol(std::string_view file, const Visit& visit) {
  const auto header = ReadAt<Elf64_Ehdr>(file, 0);
  const auto section = [&](size_t index) {
    return ReadAt<Elf64_Shdr>(file, header.e_shoff + index * header.e_shentsize);
  };
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    if (table.sh_type != SHT_DYNSYM) continue;
    const size_t strings = section(table.sh_link).sh_offset;
    for (size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym))
      visit(ReadAt<Elf64_Sym>(file, table.sh_offset + at), table.sh_offset + at, strings);
  }
}

}  // namespace

bool IsCutShort(std::string_view file) {
  if (!file.starts_with(kMagic)) return false;
  const auto ends_within = [&](uint64_t offset, uint64_t size) {
    return offset <= file.size() && size <= file.size() - offset;
  };
  if (!ends_within(0, sizeof(Elf64_Ehdr))) return true;
  const auto header = ReadAt<Elf64_Ehdr>(file, 0);
  const size_t segment_size = std::max<size_t>(header.e_phentsize, sizeof(Elf64_Phdr));
  return !ends_within(header.e_phoff, header.e_phnum * segment_size) ||
         !ends_within(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize) ||
         !std::ranges::all_of(SegmentsOf(file), [&](const Elf64_Phdr& segment) {
           return segment.p_type != PT_LOAD || ends_within(segment.p_offset, segment.p_filesz);
         });
}

Dependencies DependenciesOf(std::string_view file) {
  try {
    return file.starts_with(kMagic) ? ReadDependencies(file) : Dependencies();
  } catch (const Error&) {
    return {};
  }
}

std::vector<std::string> DefinedSymbolsOf(std::string_view file) {
  std::vector<std::string> names;
  ForEachDynamicSymbol(file, [&](const Elf64_Sym& symbol, size_t /*offset*/, size_t strings) {
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL)
      names.push_back(TextAt(file, strings + symbol.st_name));
  });
  return names;
}

void WeakenUniqueSymbols(std::span<char> file) {
  const std::string_view bytes(file.data(), file.size());
  if (!bytes.starts_with(kMagic)) return;
  try {
    ForEachDynamicSymbol(bytes, [&](const Elf64_Sym& symbol, size_t offset, size_t /*strings*/) {
      if (ELF64_ST_BIND(symbol.st_info) != STB_GNU_UNIQUE) return;
      file[offset + offsetof(Elf64_Sym, st_info)] = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
    });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the loader says more of a library that is not sound.
  }
}

}  // namespace mortise::host
