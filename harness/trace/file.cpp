#include "walcrash/trace/file.h"

#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/stop.h"
#include "walcrash/trace/codec.h"

namespace walcrash::trace {
namespace {

constexpr std::string_view kMagic = "walcrash trace\r\n";
constexpr int kLevel = 1;
// A chunk is padded to this share of its contents, so that a small file cannot fill the disk.
constexpr std::size_t kMaxExpansion = 256;

// An Error that needs no "is damaged" before it.
class FileError : public Error {
 public:
  using Error::Error;
};

std::string little_endian(std::uint64_t value, std::size_t width) {
  std::string out;
  for (; out.size() < width; value >>= 8U) out += static_cast<char>(value);
  return out;
}

std::uint64_t number_in(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) {
    value = (value << 8U) | static_cast<unsigned char>(bytes[i]);
  }
  return value;
}

std::size_t padded_size(std::size_t packed, std::size_t plain) {
  return std::max(packed, plain / kMaxExpansion);
}

// Everything after the magic is a run of fields, each followed by a checksum that is seeded with
// the one before. So a length is verified before it is used, and chunks cannot change places.
class Writer {
 public:
  Writer(OutputFile& file, std::uint64_t format) : file_(file) {
    file_.write(kMagic);
    field(little_endian(format, 4));
  }

  void chunk(std::string_view plain) {
    throw_if_interrupted();
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    const std::size_t size =
        ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), kLevel);
    if (ZSTD_isError(size) != 0) fail("cannot compress the trace: {}", ZSTD_getErrorName(size));
    packed.resize(size);
    packed.resize(padded_size(size, plain.size()));
    field(little_endian(plain.size(), 4) + little_endian(size, 4));
    field(packed);
  }

  void finish() { field(little_endian(0, 8)); }

 private:
  void field(const std::string& bytes) {
    checksum_ = hash_bytes(bytes, checksum_);
    file_.write(bytes + little_endian(checksum_, 8));
  }

  OutputFile& file_;
  std::uint64_t checksum_ = 0;
};

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path), fd_(open_file(path, O_RDONLY)) {}

  // Returns the format.
  std::uint64_t header() {
    const std::string magic = read_up_to(kMagic.size());
    if (magic.empty() || !kMagic.starts_with(magic)) {
      refuse(magic.empty() ? "is empty, not a trace" : "is not a walcrash trace",
             "make one with `walcrash record`");
    }
    const std::uint64_t version = number_in(field(4));
    if (version > kNewestFormat) {
      refuse(fmt::format("is from a newer walcrash: it has format version {}, and this release "
                         "reads up to {}",
                         version, kNewestFormat),
             "upgrade walcrash");
    }
    if (version == 0) fail("there is no format version 0");
    return version;
  }

  // Empty at the end.
  std::string_view chunk() {
    throw_if_interrupted();
    const std::string sizes = field(8);
    const std::size_t plain = number_in(sizes.substr(0, 4));
    const std::size_t size = number_in(sizes.substr(4));
    if (plain == 0) {
      if (size != 0 || !read_up_to(1).empty()) fail("there are bytes after its end");
      return {};
    }
    if (plain > kPieceSize || size > ZSTD_compressBound(plain)) fail("a chunk is too large");
    const std::string packed = field(padded_size(size, plain));
    plain_.resize(plain);
    if (ZSTD_decompress(plain_.data(), plain, packed.data(), size) != plain) {
      fail("the chunk before byte {} does not decompress", position_);
    }
    return plain_;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause, std::string_view advice) const {
    throw FileError(fmt::format("{} {}; {}", path_, cause, advice));
  }

  // By read, not pread: the file may be a pipe.
  std::string read_up_to(std::size_t size) {
    std::string bytes(size, '\0');
    std::size_t done = 0;
    while (done < size) {
      const ssize_t count = ::read(fd_.get(), bytes.data() + done, size - done);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) refuse("cannot be read", errno_text(errno));
      if (count < 0) throw_if_interrupted();
      if (count > 0) done += static_cast<std::size_t>(count);
    }
    bytes.resize(done);
    position_ += done;
    return bytes;
  }

  std::string field(std::size_t size) {
    std::string bytes = read_up_to(size + 8);
    if (bytes.size() < size + 8) {
      refuse(fmt::format("is cut off (truncated) after {} bytes", position_),
             "copy or record the trace again");
    }
    const std::uint64_t stored = number_in(bytes.substr(size));
    bytes.resize(size);
    checksum_ = hash_bytes(bytes, checksum_);
    if (stored != checksum_) fail("the checksum at byte {} does not match", position_ - 8);
    return bytes;
  }

  std::string path_;
  Fd fd_;
  std::string plain_;
  std::uint64_t position_ = 0;
  std::uint64_t checksum_ = 0;
};

}  // namespace

void save(const Trace& trace, OutputFile& file) {
  file.make_private();
  Writer writer(file, format_of(trace));
  encode(trace, [&](std::string_view piece) { writer.chunk(piece); });
  writer.finish();
  file.commit();
}

Trace load(const std::string& path) {
  Reader reader(path);
  try {
    const std::uint64_t format = reader.header();
    return decode([&] { return reader.chunk(); }, format);
  } catch (const FileError&) {
    throw;
  } catch (const StorageError& error) {
    fail("cannot load {}: {}", path, error.what());
  } catch (const Error& error) {
    fail("{} is damaged: {}; copy or record the trace again", path, error.what());
  }
}

std::uint64_t digest(const Trace& trace) {
  std::uint64_t hash = 0;
  encode(trace, [&](std::string_view piece) { hash = hash_bytes(piece, hash); });
  return hash;
}

}  // namespace walcrash::trace
