// The functions of certa32.dll. Each describes its arguments by the rules at the top of certa.h, and forwards them:
//   - `const char*` is text that ends with a zero byte.
//   - Any other pointer that is followed by an `int64_t` is a buffer of that many elements, or bytes for `void`.
//   - Any remaining pointer is to one output.
// A failure of the bridge itself is kept here, so that `certa_error_text` can give it without the server.
#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <tuple>

#include "base/error_names.hpp"
#include "bridge/connection.hpp"
#include "capi/text.hpp"
#include "certa/certa.h"

namespace certa::bridge {
namespace {

/// It is never destroyed, as the program's other threads may still call certa while it exits.
struct Client {
  std::mutex mutex;
  /// Server number n is at n - 1.
  std::vector<std::shared_ptr<Connection>> servers;
  /// For each context whose last failure was the bridge's own, the text of that.
  std::map<std::uint64_t, std::string> errors;
};
Client& client = *new Client;

/// The latest server's number. A new one is started if that is not running.
std::uint64_t running_server() {
  const std::scoped_lock lock(client.mutex);
  if (!client.servers.empty() && !client.servers.back()->has_started()) {
    client.servers.pop_back();
  }
  if (client.servers.empty() || client.servers.back()->loss()) {
    client.servers.push_back(std::make_shared<Connection>(client.servers.size() + 1));
  }
  return client.servers.size();
}

/// The server that made the context. A running one refuses any other handle.
std::shared_ptr<Connection> server_of(std::uint64_t context) {
  const std::uint64_t number = context >> handle_bits;
  std::unique_lock lock(client.mutex);
  if (number >= 1 && number <= client.servers.size()) {
    return client.servers[number - 1];
  }
  lock.unlock();
  return server_of(running_server() << handle_bits);
}

template <std::size_t Index, class... Parameters>
constexpr bool is_followed_by_length() {
  return std::is_same_v<std::tuple_element_t<Index + 1, std::tuple<Parameters..., void*>>, std::int64_t>;
}

template <std::size_t Index, class... Parameters>
Argument describe(const std::tuple<Parameters...>& all) {
  const auto value = std::get<Index>(all);
  using Parameter = std::remove_const_t<decltype(value)>;
  using Element = std::remove_pointer_t<Parameter>;
  if constexpr (std::is_same_v<Parameter, double>) {
    return {.bits = std::bit_cast<std::uint64_t>(value)};
  } else if constexpr (!std::is_pointer_v<Parameter>) {
    return {.bits = static_cast<std::uint64_t>(value)};
  } else if constexpr (std::is_same_v<Parameter, const char*>) {
    return {.buffer = value, .bytes = value != nullptr ? std::strlen(value) + 1 : 0, .is_text = true};
  } else if constexpr (is_followed_by_length<Index, Parameters...>()) {
    constexpr std::uint64_t item = sizeof(std::conditional_t<std::is_void_v<Element>, char, Element>);
    // The server refuses a negative length, and a null pointer with any.
    const std::uint64_t length = value != nullptr ? std::max<std::int64_t>(std::get<Index + 1>(all), 0) : 0;
    if (length > (UINTPTR_MAX - reinterpret_cast<std::uintptr_t>(value)) / item) {
      throw Error(ErrorCode::invalid_argument,
                  "argument " + std::to_string(Index + 2) + " is a length of " + std::to_string(length) +
                      ", which no buffer of a 32-bit program can have",
                  "Pass each length as a 64-bit integer, which is I64 in LabVIEW.");
    }
    return {.buffer = value, .bytes = length * item, .is_output = !std::is_const_v<Element>};
  } else {
    static_assert(!std::is_const_v<Element>, "an input buffer must be followed by its length");
    return {.buffer = value, .bytes = sizeof(Element), .is_output = true};
  }
}

/// A failed call gives a handle or a count of 0, and a verdict of CERTA_UNFINISHED.
template <std::size_t Index, class... Parameters>
void clear_if_one_output(const std::tuple<Parameters...>& all) {
  using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;
  if constexpr (std::is_pointer_v<Parameter> && !std::is_same_v<Parameter, const char*> &&
                !is_followed_by_length<Index, Parameters...>()) {
    if (Parameter output = std::get<Index>(all)) {
      *output = std::is_same_v<Parameter, std::int32_t*> ? CERTA_UNFINISHED : 0;
    }
  }
}

std::int32_t give_text(std::string_view value, char* text, std::int64_t length, std::int64_t* needed) {
  if (length < 0 || (text == nullptr && length > 0)) {
    return CERTA_INVALID_ARGUMENT;
  }
  capi::write_text(value, text, length, needed);
  return length > std::ssize(value) ? CERTA_OK : CERTA_BUFFER_TOO_SMALL;
}

/// The JSON in which the command reports an error.
std::string json_of(const Error& error) {
  const auto quoted = [](std::string_view text) {
    std::string result = "\"";
    for (const char character : text) {
      result += character == '"' || character == '\\' ? "\\" : "";
      result += character >= 0 && character < ' ' ? ' ' : character;
    }
    return result + '"';
  };
  return R"({"error":{"code":)" + quoted(base::name_of(error.code())) + R"(,"message":)" + quoted(error.message()) +
         R"(,"remedy":)" + quoted(error.remedy()) + "}}";
}

/// Notes how a call on the context failed: with the bridge's error, or with the server's if that is null.
void note_failure(std::uint64_t context, const Error* error) {
  const std::scoped_lock lock(client.mutex);
  if (error != nullptr) {
    client.errors[context] = error->what();
  } else {
    client.errors.erase(context);
  }
}

/// The text of the context's last failure, if the server cannot give it.
std::optional<std::string> own_error_text(std::uint64_t context) {
  if (const std::optional<Error> loss = server_of(context)->loss()) {
    return loss->what();
  }
  const std::scoped_lock lock(client.mutex);
  const auto found = client.errors.find(context);
  return found == client.errors.end() ? std::nullopt : std::optional(found->second);
}

/// Does for the few functions that need it what the server would have done after a failure.
template <Function Which, class... Parameters>
std::int32_t fail(const Error& error, std::uint64_t context, const std::tuple<Parameters...>& all) {
  constexpr std::size_t count = sizeof...(Parameters);
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (clear_if_one_output<Index>(all), ...);
  }(std::index_sequence_for<Parameters...>());
  note_failure(context, Which == Function::certa_context_destroy ? nullptr : &error);
  if constexpr (Which == Function::certa_context_destroy) {
    return CERTA_OK;
  } else if constexpr (Which == Function::certa_context_create) {
    if (std::uint64_t* const handle = std::get<count - 1>(all)) {
      *handle = context;
    }
  } else if constexpr (Which == Function::certa_doctor_json || Which == Function::certa_devices_json) {
    give_text(json_of(error), std::get<count - 3>(all), std::get<count - 2>(all), std::get<count - 1>(all));
  }
  return static_cast<std::int32_t>(error.code());
}

template <Function Which, class... Parameters>
std::int32_t forward(Parameters... values) noexcept try {
  static_assert(sizeof...(Parameters) <= Call::max_arguments);
  const std::tuple all(values...);
  if constexpr (Which == Function::certa_status_name) {
    const auto [status, text, length, needed] = all;
    return give_text(status == CERTA_OK ? "ok" : base::name_of(static_cast<ErrorCode>(status)), text, length, needed);
  } else if constexpr (Which == Function::certa_error_text) {
    const auto [context, text, length, needed] = all;
    if (const std::optional<std::string> own = own_error_text(context)) {
      return give_text(*own, text, length, needed);
    }
  }
  // A call that has no context uses the server's first handle in its place, which the server never gives out.
  std::uint64_t context = 0;
  if constexpr (std::is_same_v<std::tuple_element_t<0, std::tuple<Parameters...>>, std::uint64_t>) {
    context = std::get<0>(all);
  } else {
    context = running_server() << handle_bits;
  }
  try {
    const auto arguments = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return std::array{describe<Index>(all)...};
    }(std::index_sequence_for<Parameters...>());
    const std::int32_t status = server_of(context)->call(Which, arguments);
    if (status != CERTA_OK && Which != Function::certa_error_text) {
      note_failure(context, nullptr);
    }
    return status;
  } catch (const Error& error) {
    return fail<Which>(error, context, all);
  }
} catch (const std::exception&) {
  return static_cast<std::int32_t>(ErrorCode::out_of_memory);
}

}  // namespace
}  // namespace certa::bridge

// NOLINTBEGIN(bugprone-macro-parentheses): the lists come with their own.
#define CERTA_FUNCTION(name, parameters, arguments) \
  int32_t CERTA_CALL name parameters { return certa::bridge::forward<certa::bridge::Function::name> arguments; }
// NOLINTEND(bugprone-macro-parentheses)
#include "bridge/functions.inc"
