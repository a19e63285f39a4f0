#pragma once

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

namespace fulmar {

// Takes items from `next` until it gives an empty optional, does `work` on them in parallel, and
// hands each result to `finish`. Both ends run one call at a time and in order, so the outcome does
// not depend on the threads. `held_per_thread` bounds the items under way, and so the memory.
template <class Next, class Work, class Finish>
void work_in_order(int held_per_thread, const Next& next, const Work& work, const Finish& finish) {
  using Item = std::invoke_result_t<Next>::value_type;
  using Done = std::invoke_result_t<Work, Item>;
  const auto start = [&](tbb::flow_control& control) {
    auto item = next();
    if (!item) control.stop();
    return std::move(item).value_or(Item());
  };
  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  tbb::parallel_pipeline(held_per_thread * tbb::this_task_arena::max_concurrency(),
                         tbb::make_filter<void, Item>(kInOrder, start) &
                             tbb::make_filter<Item, Done>(tbb::filter_mode::parallel, work) &
                             tbb::make_filter<Done, void>(kInOrder, finish));
}

}  // namespace fulmar
