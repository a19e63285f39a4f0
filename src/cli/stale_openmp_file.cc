// As LLVM's OpenMP library loads, it maps a shared file named after the process's id. If an earlier
// process of that id was killed or short of room before it had sized the file, reading the map is a
// bus error. No living process can own that name, so it is removed before any library starts.

#ifdef __linux__

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace {

void remove_stale_file() {
  std::array<char, 64> name{};
  std::snprintf(name.data(), name.size(), "/__KMP_REGISTERED_LIB_%d_%u", getpid(), getuid());
  shm_unlink(name.data());
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kBeforeLibraries = &remove_stale_file;

}  // namespace

#endif
