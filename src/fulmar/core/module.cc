#include "fulmar/core/module.h"

#include <dlfcn.h>

#include "fulmar/core/error.h"
#include "fulmar/core/files.h"

namespace fulmar {

void* module_symbol(std::string_view module, const char* symbol) {
  const Path file = program_folder() / fmt::format("libfulmar-{}.so", module);
  void* library = dlopen(file.c_str(), RTLD_NOW);
  void* address = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (address == nullptr) {
    throw Error("this build has no {} support; `./run build` adds it ({})", module, dlerror());
  }
  return address;
}

}  // namespace fulmar
