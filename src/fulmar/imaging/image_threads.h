#pragma once

#include <tbb/task_scheduler_observer.h>

#include "fulmar/imaging/opencv_threads.h"

namespace fulmar {

// While it lives, every thread that joins the current TBB arena is prepared for images.
class ImageThreads : tbb::task_scheduler_observer {
 public:
  ImageThreads() {
    prepare_program_for_images();
    observe(true);
  }
  ~ImageThreads() override { observe(false); }

 private:
  void on_scheduler_entry(bool /*is_worker*/) override { prepare_thread_for_images(); }
};

}  // namespace fulmar
