// Streams the contents of a gzip file through zlib, or of a zip archive's only file through libzip. Both are held to
// the limit on expansion in unpack.hpp.
#include "io/array_files/unpack.hpp"

#include <fmt/format.h>
#include <zip.h>
#include <zlib.h>

#include <algorithm>
#include <vector>

#include "certa/error.hpp"
#include "io/array_files/foreign_formats.hpp"
#include "io/text/text.hpp"

namespace certa::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, std::string_view problem, const std::string& remedy) {
  throw Error(ErrorCode::invalid_input, fmt::format("{}: {}", path.string(), problem), remedy);
}

[[noreturn]] void refuse_damaged(const fs::path& path, std::string_view reason) {
  refuse(path, fmt::format("the compressed data cannot be read: {}", reason), "Fetch or save the whole file again.");
}

/// The most that one call of zlib or libzip reads or produces.
constexpr std::size_t step_bytes = 1 << 18;

void require_expansion_within_limit(const fs::path& path, std::uint64_t packed, std::uint64_t unpacked) {
  if (unpacked > std::max(unpacked_bytes_allowed, max_expansion * packed)) {
    refuse(path,
           fmt::format("it unpacks past the limit of {} bytes and of {} times its own size", unpacked_bytes_allowed,
                       max_expansion),
           "If you trust the file, unpack it first with gunzip or unzip.");
  }
}

class GzipUnpacker final : public Unpacker {
 public:
  GzipUnpacker(fs::path path, platform::File& file, std::string start)
      : path_(std::move(path)), file_(file), file_size_(file.size()), input_(std::move(start)) {
    // Adding 16 to the window's bits tells zlib to expect gzip's header and trailer.
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) {
      throw std::bad_alloc();
    }
    supply_input(input_.size());
  }
  GzipUnpacker(const GzipUnpacker&) = delete;
  GzipUnpacker& operator=(const GzipUnpacker&) = delete;
  ~GzipUnpacker() override { inflateEnd(&stream_); }

  std::size_t read(std::span<char> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size() && has_input()) {
      // A gzip file may be several members in a row, as `cat a.gz b.gz` and bgzip make.
      if (member_has_ended_) {
        inflateReset(&stream_);
      }
      const std::size_t room = std::min(buffer.size() - filled, step_bytes);
      stream_.next_out = reinterpret_cast<Bytef*>(buffer.data() + filled);
      stream_.avail_out = static_cast<uInt>(room);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        refuse_damaged(path_, stream_.msg != nullptr ? stream_.msg : zError(status));
      }
      member_has_ended_ = status == Z_STREAM_END;
      filled += room - stream_.avail_out;
      unpacked_ += room - stream_.avail_out;
      require_expansion_within_limit(path_, std::max(file_size_, packed_), unpacked_);
    }
    if (filled < buffer.size() && !member_has_ended_) {
      refuse_damaged(path_, "the file is truncated");
    }
    return filled;
  }

  std::optional<std::uint64_t> size() const override { return std::nullopt; }

  /// A pipe has no size, so it can be held to the limit only as it is read.
  void require_within_limit(std::uint64_t bytes) const override {
    if (file_size_ > 0) {
      require_expansion_within_limit(path_, file_size_, bytes);
    }
  }

 private:
  /// Gives zlib the first `bytes` of `input_`.
  void supply_input(std::size_t bytes) {
    stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_.avail_in = static_cast<uInt>(bytes);
    packed_ += bytes;
  }

  bool has_input() {
    if (stream_.avail_in == 0) {
      input_.resize(step_bytes);
      supply_input(file_.read(input_));
    }
    return stream_.avail_in > 0;
  }

  fs::path path_;
  platform::File& file_;
  std::uint64_t file_size_;
  std::string input_;
  z_stream stream_{};
  std::uint64_t packed_ = 0;
  std::uint64_t unpacked_ = 0;
  bool member_has_ended_ = false;
};

class ZipUnpacker final : public Unpacker {
 public:
  ZipUnpacker(fs::path path, std::uint64_t file_size) : path_(std::move(path)), file_size_(file_size) {
    int failure = 0;
    archive_.reset(zip_open(path_.string().c_str(), ZIP_RDONLY, &failure));
    if (!archive_) {
      refuse_damaged(path_, "the zip archive is truncated or its directory is damaged");
    }
    const zip_stat_t entry = only_entry();
    size_ = entry.size;
    require_expansion_within_limit(path_, file_size_, size_);
    member_.reset(zip_fopen_index(archive_.get(), entry.index, 0));
    if (!member_) {
      refuse(path_, fmt::format("{} cannot be unpacked: {}", io::quoted(entry.name), zip_strerror(archive_.get())),
             "Unpack it with the program that made it.");
    }
  }

  std::size_t read(std::span<char> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
      const zip_int64_t count =
          zip_fread(member_.get(), buffer.data() + filled, std::min(buffer.size() - filled, step_bytes));
      if (count < 0) {
        refuse_damaged(path_, zip_file_strerror(member_.get()));
      }
      if (count == 0) {
        break;
      }
      filled += count;
    }
    unpacked_ += filled;
    if (unpacked_ > size_) {
      refuse_damaged(path_, "it is longer than the archive's directory says");
    }
    return filled;
  }

  std::optional<std::uint64_t> size() const override { return size_; }
  void require_within_limit(std::uint64_t bytes) const override {
    require_expansion_within_limit(path_, file_size_, bytes);
  }

 private:
  bool holds(const char* name) const { return zip_name_locate(archive_.get(), name, 0) >= 0; }

  zip_stat_t only_entry() const {
    // Excel's and LibreOffice's workbooks are zip archives that hold these files.
    if (holds("[Content_Types].xml") || holds("content.xml")) {
      refuse_workbook(path_);
    }
    if (holds("format.npy") && holds("shape.npy") && holds("data.npy")) {
      refuse(path_, "it is a sparse matrix from scipy.sparse.save_npz",
             "Export it with scipy.io.mmwrite('a.mtx', matrix).");
    }
    constexpr std::size_t max_listed = 5;
    std::vector<std::string> names;
    std::size_t count = 0;
    zip_stat_t found{};
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
      zip_stat_t entry{};
      if (zip_stat_index(archive_.get(), index, 0, &entry) != 0) {
        refuse_damaged(path_, zip_strerror(archive_.get()));
      }
      // The Finder adds a folder of file attributes to every archive that it makes.
      if (const std::string_view name = entry.name; !name.ends_with('/') && !name.starts_with("__MACOSX/")) {
        found = entry;
        if (++count <= max_listed) {
          names.push_back(io::quoted(name));
        }
      }
    }
    if (count != 1) {
      refuse(path_,
             count == 0 ? std::string("the archive is empty")
                        : fmt::format("the archive holds {} arrays or files, and one is needed: {}{}", count,
                                      fmt::join(names, ", "), count > max_listed ? ", ..." : ""),
             "Save one array by itself, or choose one: `unzip -p FILE NAME | certa ...` passes it as the file -.");
    }
    return found;
  }

  fs::path path_;
  std::uint64_t file_size_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member_{nullptr, zip_fclose};
  std::uint64_t size_ = 0;
  std::uint64_t unpacked_ = 0;
};

}  // namespace

std::unique_ptr<Unpacker> unpack_gzip(const fs::path& path, platform::File& file, std::string start) {
  return std::make_unique<GzipUnpacker>(path, file, std::move(start));
}

std::unique_ptr<Unpacker> unpack_zip(const fs::path& path, const platform::File& file) {
  if (path == "-" || file.size() == 0) {
    refuse(path, "a zip or .npz archive has its directory at the end, so it cannot be read from a pipe",
           "Pass the file's name.");
  }
  return std::make_unique<ZipUnpacker>(path, file.size());
}

}  // namespace certa::io
