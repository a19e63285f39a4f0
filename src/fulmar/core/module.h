#pragma once

#include <string_view>

namespace fulmar {

// The address of an extern "C" function in the module libfulmar-NAME.so, which is loaded on first
// use. Throws Error if this build has no such module.
[[nodiscard]] void* module_symbol(std::string_view module, const char* symbol);

}  // namespace fulmar
