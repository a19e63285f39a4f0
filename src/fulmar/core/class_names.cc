#include "fulmar/core/class_names.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

// A file's name need not be UTF-8, and then stays as it is.
std::string normalised(std::string_view name, int options) {
  utf8proc_uint8_t* letters = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name),
                   &letters, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(letters, std::free);
  return size < 0 ? std::string(name) : std::string(letters, letters + size);
}

}  // namespace

std::string composed(std::string_view name) { return normalised(name, UTF8PROC_COMPOSE); }

std::string class_key(std::string_view name) {
  std::string key = normalised(trim(name), UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
  std::ranges::replace(key, ' ', '_');
  return key;
}

}  // namespace fulmar
