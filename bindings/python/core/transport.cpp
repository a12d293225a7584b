// Packs CVA runs and results as bytes, to send between a cluster's processes. The encoding is the members of each
// struct in the order of xva/schema.hpp. A trivially copyable value is its bytes, a container is its length and then
// its items, and an optional value is a flag and then the value.
#include "transport.hpp"

#include <ranges>
#include <utility>

#include "certa/error.hpp"
#include "xva/schema.hpp"

namespace certa::python {
namespace {

enum class Transfer : std::uint8_t { write, read };

/// Writes objects to bytes, or reads them back. One class does both, so that the two cannot disagree.
template <Transfer Mode>
class Archive {
 public:
  explicit Archive(std::string_view bytes_to_read = {}) : unread_(bytes_to_read) {}

  std::string take_written() { return std::move(written_); }

  /// A whole message starts with certa's release.
  template <class T>
  void transfer_message(T& object) {
    std::string release = CERTA_VERSION;
    transfer(release);
    if (release != CERTA_VERSION) {
      throw Error(ErrorCode::library_wrong_version,
                  "one process of the cluster has certa " + release + ", and another has " CERTA_VERSION,
                  "Install the same release on the client and on every worker.");
    }
    if constexpr (std::is_same_v<T, CvaResults>) {
      profile_times_ = &object.times;
    }
    transfer(object);
  }

 private:
  static constexpr bool is_reading = Mode == Transfer::read;

  void require_unread(std::size_t size) const {
    if (is_reading && size > unread_.size()) {
      throw Error(ErrorCode::io_error, "a message between the cluster's processes was cut short", "Run it again.");
    }
  }

  void transfer_bytes(void* data, std::size_t size) {
    if constexpr (is_reading) {
      require_unread(size);
      unread_.copy(static_cast<char*>(data), size);
      unread_.remove_prefix(size);
    } else {
      written_.append(static_cast<const char*>(data), size);
    }
  }

  template <class Container>
  void transfer_items(Container& items) {
    std::size_t count = items.size();
    transfer(count);
    // Every item takes at least a byte, so a damaged count is refused before memory is allocated for it.
    require_unread(count);
    items.resize(count);
    if constexpr (std::is_trivially_copyable_v<typename Container::value_type>) {
      if (count > 0) {
        transfer_bytes(items.data(), count * sizeof(items[0]));
      }
    } else {
      for (auto& item : items) {
        transfer(item);
      }
    }
  }

  template <class T>
  void transfer(T& object) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      transfer_bytes(&object, sizeof(T));
    } else if constexpr (std::ranges::contiguous_range<T>) {
      transfer_items(object);
    } else {
      xva::for_each_field<T>([&](const auto& field) { this->transfer_member(object, field.member); });
    }
  }

  template <class T>
  void transfer(std::optional<T>& object) {
    bool has_value = object.has_value();
    transfer(has_value);
    if (has_value) {
      transfer(object ? *object : object.emplace());
    }
  }

  template <class T>
  void transfer(std::map<std::string, T>& object) {
    std::vector<std::string> keys(std::views::keys(object).begin(), std::views::keys(object).end());
    transfer(keys);
    for (const std::string& key : keys) {
      transfer(object[key]);
    }
  }

  template <class Struct, class Member>
  void transfer_member(Struct& object, Member Struct::* member) {
    transfer(object.*member);
  }

  /// A set's profiles are pointers without lengths. For each time, `profile` has EE and ENE, and `pfe` has one figure.
  void transfer_member(SetResults& set, std::shared_ptr<const Figure> SetResults::* member) {
    std::shared_ptr<const Figure>& first = set.*member;
    const std::size_t figures_per_time = member == &SetResults::profile ? 2 : 1;
    const std::size_t count = first ? figures_per_time * profile_times_->size() : 0;
    const auto figures = std::make_shared<std::vector<Figure>>(first.get(), first.get() + count);
    transfer(*figures);
    if (is_reading && !figures->empty()) {
      first = {figures, figures->data()};
    }
  }

  std::string written_;
  std::string_view unread_;
  const std::vector<double>* profile_times_ = nullptr;
};

template <class T>
std::string to_bytes(const T& object) {
  Archive<Transfer::write> archive;
  // An archive that writes does not change the object.
  archive.transfer_message(const_cast<T&>(object));
  return archive.take_written();
}

template <class T>
T from_bytes(std::string_view bytes) {
  T object;
  Archive<Transfer::read>(bytes).transfer_message(object);
  return object;
}

}  // namespace

std::string pack(const CvaRun& run) { return to_bytes(run); }
std::string pack(const CvaResults& results) { return to_bytes(results); }
CvaRun unpack_run(std::string_view bytes) { return from_bytes<CvaRun>(bytes); }
CvaResults unpack_results(std::string_view bytes) { return from_bytes<CvaResults>(bytes); }

}  // namespace certa::python
