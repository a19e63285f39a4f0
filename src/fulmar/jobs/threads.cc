#include "fulmar/jobs/threads.h"

#include <tbb/task_arena.h>

#include "fulmar/imaging/image_threads.h"

namespace fulmar {

void declare_threads(Settings& settings, std::optional<int>& threads) {
  settings.add("threads", threads, "By default one for each core").range(1, 1024);
}

void run_on_threads(std::optional<int> threads, const std::function<void()>& work) {
  tbb::task_arena(threads.value_or(int{tbb::task_arena::automatic})).execute([&] {
    const ImageThreads prepared;
    work();
  });
}

}  // namespace fulmar
